# SPDX-License-Identifier: Apache-2.0
"""A VIP's port is bound to the host of its pool, and to no other."""

import json
import shlex
import sys

import pytest

from midonet_ext.tests import balancers
from midonet_ext.tests import support


@pytest.fixture
def old(cloud):
    return balancers.StandIn(cloud.engine, 'old')


@pytest.fixture
def subnet(api):
    return api.network('10.0.0.0/24')[1][0]


def test_a_late_request_does_not_bind_the_port_back(cloud, api, old, subnet):
    pool = api.pool(subnet)
    vip = api.vip(pool)
    new = balancers.StandIn(cloud.engine, 'new')
    script = [sys.executable, '-m', f'{__package__}.overtaken_bind']
    config = cloud.layout.path('etc/neutron.conf')
    result = cloud.run(
        shlex.join([*script, config, pool['id'], old.host, new.host, new.id])
    )
    assert api.show('/ports', vip['port_id'])['binding:host_id'] == 'new'
    assert json.loads(result.stdout) == {'old': False, 'new': True}


@pytest.mark.parametrize('cloud', ['sqlite'], indirect=True)
def test_the_agent_is_sent_after_a_port_bound_elsewhere(
    cloud, api, old, subnet
):
    pools = {}
    for host in 'elsewhere', 'OLD', '':
        pool = api.pool(subnet)
        binding = {'binding:host_id': host, 'admin_state_up': True}
        api.update('/ports', api.vip(pool)['port_id'], **binding)
        pools[pool['id']] = host
    before = old.apply().assignments['haproxy']
    cloud.sandbox.stop('periodic-workers')
    cloud.sandbox.start('periodic-workers')

    def revised():
        after = old.sync().assignments['haproxy']
        return [pools[i] for i in pools if after[i] > before[i]]

    assert support.eventually(revised) == ['elsewhere']
