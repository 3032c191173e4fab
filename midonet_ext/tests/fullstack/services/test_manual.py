# SPDX-License-Identifier: Apache-2.0
"""The manual's commands that need BIG-IPs."""

from midonet_ext.tests import manual


def test_a_device_is_disabled(cloud):
    lines = manual.commands('operate/loadbalancers.rst')
    # The production sandbox runs the page's other commands.
    manual.run(cloud, [line for line in lines if ' device ' in line])
    (agent,) = cloud.agents(binary='neutron-loadbalancer-agent', host='node1')
    path = f'/agents/{agent["id"]}/devices'
    devices = cloud.call('GET', path)['devices']
    cloud.call('PUT', f'{path}/bigip2', {'device': {'admin_state_up': True}})
    assert [d['name'] for d in devices if not d['admin_state_up']] == [
        'bigip2'
    ]
