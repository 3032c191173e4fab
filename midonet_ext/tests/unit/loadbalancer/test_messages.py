# SPDX-License-Identifier: Apache-2.0
from unittest import mock

from midonet_ext.services.loadbalancer import messages
from midonet_ext.services.loadbalancer.node import model
from midonet_ext.services.loadbalancer.server import service
from midonet_ext.tests.unit.loadbalancer import samples


def test_a_node_reads_the_pool_that_the_server_describes(monkeypatch):
    sample = samples.pool()
    port = dict.fromkeys(messages.PortDescription.__annotations__)
    monkeypatch.setattr(service, '_describe_port', lambda *_: port)

    def row(columns, **more):
        return mock.Mock(**{'admin_state_up': True, **columns, **more})

    members = [row(each) for each in sample['members']]
    pool = row(
        sample,
        members=[*members, row(samples.member(), admin_state_up=False)],
        links=[mock.Mock(monitor=row(each)) for each in sample['monitors']],
        vip=row(sample['vip']),
    )
    added = {key: sample[key] for key in ('id', 'revision')}

    sent = {**service._describe(None, pool), **added}

    assert sent == sample
    assert model.parse(sent).members[0].address == '10.0.0.10'
