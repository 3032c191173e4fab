# SPDX-License-Identifier: Apache-2.0
"""The manual's examples, on networks that have security groups."""

import re

import pytest

from midonet_ext.tests import manual
from midonet_ext.tests import support
from midonet_ext.tests.balancers import MEMBERS
from midonet_ext.tests.balancers import VIPS
from midonet_ext.tests.firewalls import GROUPS
from midonet_ext.tests.fullstack import networks
from midonet_ext.tests.fullstack import websites

# The options that any agent finds in its node's neutron.conf.
NODE_OPTIONS = {
    'host',
    'lock_path',
    'report_interval',
    'state_path',
    'thread_pool_size',
    'transport_url',
}


@pytest.fixture
def new_vm(api, stack):
    return lambda network: networks.Vm(api, network, stack)


@pytest.fixture
def agent_from_the_sample(cloud):
    """Run node2's load balancer agent with only the sample's options."""

    def restart(text):
        path.write_text(text)
        cloud.sandbox.stop('service-agent@node2', kill=True)
        cloud.sql("UPDATE midonet_service_devices SET error = 'restarting'")
        cloud.sandbox.start('service-agent@node2')
        failing = 'SELECT 1 FROM midonet_service_devices WHERE error > ""'
        support.eventually(lambda: not cloud.sql(failing), 120)

    path = cloud.layout.directory / 'etc/node2/service-agent.conf'
    original = path.read_text()
    sample = (manual.ROOT / 'etc/service-agent.conf.sample').read_text()
    known = NODE_OPTIONS | set(re.findall(r'^#(\w+) =', sample, re.MULTILINE))
    kept = [
        line
        for line in original.splitlines()
        if line.startswith('[') or line.partition(' = ')[0] in known
    ]
    restart('\n'.join([sample, *kept]))
    yield
    restart(original)


def leave_the_default_group(api, vm):
    """Give a VM a group of its own, which lets everything out, nothing in."""
    group = api.create('/security-groups', name='own')['id']
    api.update('/ports', vm.port['id'], security_groups=[group])
    return group


def run(cloud, lines, **variables):
    # An example must draw no warning from the client either.
    output = manual.run(cloud, ['exec 2>&1', *lines], **variables)
    assert 'deprecated' not in output
    return output


@pytest.mark.long
def test_the_firewall_lets_http_in_and_everything_out(
    cloud, api, nodes, new_vm
):
    outside, (outer,) = api.network('10.20.0.0/24', secured=True)
    inside, (inner,) = api.network('10.21.0.0/24', secured=True)
    router = api.create('/routers')['id']
    api.attach(router, outer)
    port = api.attach(router, inner)
    stranger, peer, server = map(new_vm, [outside, outside, inside])
    leave_the_default_group(api, stranger)
    peer.reaches(server.address, 22)
    support.eventually(lambda: stranger.tries(server.address, 80) == 'deny')

    lines = manual.commands('operate/firewall.rst')
    run(cloud, lines, ROUTER_PORT=port, SERVER_PORT=server.port['id'])
    (group,) = cloud.call('GET', GROUPS, name='web')['firewall_groups']
    api.settle(group['id'])

    server.reaches(peer.address, 443)
    stranger.reaches(server.address, 80)
    # The security groups allow this one, as they did before.
    assert peer.tries(server.address, 22) == 'deny'

    lines = manual.commands('operate/firewall-diagnostics.rst')
    output = run(cloud, lines, CLIENT=peer.address, SERVER=server.address)
    assert f'deny: No ingress rule of group {group["id"]} matches.' in output


@pytest.mark.usefixtures('agent_from_the_sample')
@pytest.mark.long
def test_the_load_balancer_serves_from_healthy_members(
    cloud, api, nodes, new_vm
):
    network, (subnet,) = api.network('10.22.0.0/24', secured=True)
    stranger, *servers = map(new_vm, [network] * 3)
    leave_the_default_group(api, stranger)
    web1, web2 = (s.address for s in map(websites.Website, servers, 'ab'))

    lines = manual.commands('operate/loadbalancers.rst')
    # The commands for BIG-IPs run where there are some.
    lines = [line for line in lines if ' device ' not in line]
    with nodes.only('node2'):
        output = run(cloud, lines, SUBNET=subnet, WEB1=web1, WEB2=web2)
    assert 'node2' in output
    (vip,) = cloud.call('GET', VIPS)['vips']
    browser = websites.Browser(stranger, vip)
    browser.wait()
    support.eventually(lambda: browser.tally() == {'a': 6, 'b': 6})

    (second,) = cloud.call('GET', MEMBERS, address=web2)['members']
    group = leave_the_default_group(api, servers[1])
    api.wait(second, 'INACTIVE', MEMBERS)
    assert browser.tally() == {'a': 12}

    cloud.run(
        f'openstack security group rule create {group} --protocol tcp '
        '--dst-port 8080 --remote-group web-vip'
    )
    api.wait(second, 'ACTIVE', MEMBERS)
    assert browser.tally() == {'a': 6, 'b': 6}


@pytest.mark.long
def test_a_node_is_drained_and_gets_its_share_back(
    cloud, api, nodes, balancer
):
    with nodes.only('node2'):
        pools = [balancer(name=f'web-{n}') for n in range(2)]
    lines = manual.commands('operate/drain.rst')
    undrain = lines.index('openstack network agent undrain node2')

    assert re.search(r'MOVED .* web-1', run(cloud, lines[:undrain]))
    assert {api.host_of(each.pool) for each in pools} == {'node1'}
    assert 'MOVED' in run(cloud, lines[undrain:])
    assert {api.host_of(each.pool) for each in pools} == {'node1', 'node2'}
    for each in pools:
        support.eventually(
            lambda b=each.browser: b.tally() == {'a': 6, 'b': 6}
        )
