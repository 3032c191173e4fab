# SPDX-License-Identifier: Apache-2.0
"""The move from neutron-fwaas's own driver, as the manual describes it."""

import dataclasses
import pathlib

import pytest

from midonet_ext.sandbox import layout
from midonet_ext.tests import clouds
from midonet_ext.tests import support
from midonet_ext.tests.firewalls import GROUPS
from midonet_ext.tests.fullstack import networks


@pytest.fixture
def _cloud(tmp_path):
    with clouds.running(tmp_path, nodes=1, **networks.STOCK_FIREWALL) as cloud:
        yield cloud


def edit(cloud, name, old, new):
    path = pathlib.Path(cloud.layout.path(f'etc/{name}'))
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def restart(cloud, *services):
    for service in services:
        cloud.sandbox.stop(service, kill=True)
        cloud.sandbox.start(service)


@pytest.mark.long
def test_groups_stay_enforced_throughout(cloud, api, new_site):
    site = new_site()
    client, server = site.vms
    policy = api.policy(f'deny udp {networks.Probe.DENIED}', 'allow udp')
    group = api.group([site.ports[1]], policy, policy)
    support.eventually(lambda: api.show(GROUPS, group)['status'] == 'ACTIVE')

    with networks.Probe(client, server) as probe:
        edit(cloud, 'neutron.conf', 'firewall_v2', 'midonet_firewall')
        restart(cloud, 'neutron-api', 'rpc-server')
        assert 'lacks the firewall extension' in api.settle(group, 'ERROR')

        for name in 'neutron.conf', 'node1/l3_agent.ini':
            edit(cloud, name, 'extensions = fwaas_v2', '')
        cloud.layout.options = dataclasses.replace(
            cloud.layout.options, l3_agent=layout.Options.l3_agent
        )
        restart(cloud, 'l3-agent@node1')
        api.settle(group)
        support.eventually(lambda: 'fwaas' not in site.run('iptables-save'))
        probe.wait_for_traffic()

    api.insert(policy, api.rule('allow tcp 80'))
    api.settle(group)
    assert [client.tries(server.address, p) for p in (80, 22)] == [
        'allow',
        'deny',
    ]
