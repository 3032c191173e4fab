# SPDX-License-Identifier: Apache-2.0
import re

import pytest
import trustme

from midonet_ext.common import http
from midonet_ext.sandbox.bigip import simulator
from midonet_ext.services.loadbalancer.node import model
from midonet_ext.services.loadbalancer.node.f5 import device as f5_device

PASSWORD = 'opensesame'


class Rack:
    def __init__(self, folder, bigip):
        self.bigip, self._folder = bigip, folder
        self.device = self.connect()

    def endpoint(self, password=PASSWORD, ca='ca.pem'):
        url = f'https://127.0.0.1:{self.bigip.web.server_address[1]}'
        ca_file = ca and str(self._folder / ca)
        return http.RestEndpoint(url, 'admin', password, ca_file=ca_file)

    def connect(self, partition='ours', **login):
        device = f5_device.BigIpDevice(self.endpoint(**login), partition)
        device.survey()
        return device

    def ensure(self, resource):
        self.device.converge(resource['id'], model.parse(resource))

    def items(self, part='ltm/'):
        items = self.bigip.api.config.items
        return [item for path, item in items.items() if re.search(part, path)]

    def count(self, pattern):
        requests = self.bigip.faults.requests
        return sum(
            n for route, n in requests.items() if re.match(pattern, route)
        )


@pytest.fixture
def rack(tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / 'ca.pem')
    pem = authority.issue_cert('127.0.0.1').private_key_and_cert_chain_pem
    pem.write_to_path(tmp_path / 'key.pem')
    files = tmp_path / 'key.pem', tmp_path / 'saved.json'
    with simulator.Simulator(PASSWORD, *files) as bigip:
        yield Rack(tmp_path, bigip)
