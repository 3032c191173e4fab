# SPDX-License-Identifier: Apache-2.0
"""Ours, stock, foreign and broken extensions together, on plain ML2."""

import dataclasses
import pathlib
import re
import shutil
import subprocess
import sys

import pytest

import midonet_ext
from midonet_ext.tests import balancers
from midonet_ext.tests import clouds
from midonet_ext.tests import support
from midonet_ext.tests.fullstack import networks

EXAMPLE = (
    pathlib.Path(midonet_ext.__file__).parents[1]
    / 'doc/source/contribute/example'
)
LOADED = [
    'broken',
    'firewall',
    'router_log',
    'vpnaas',
    'fip_qos',
    'port_forwarding',
]
VPN = 'neutron_vpnaas.services.vpn'
SETTINGS = {
    **networks.UNLIMITED,
    'DEFAULT': {
        'core_plugin': 'ml2',
        'service_plugins': 'midonet_router,firewall,lbaas,agent_drain,qos,'
        'midonet_port_forwarding,midonet_conntrack_helper,vpnaas',
        'extension_drivers': ','.join(LOADED[:-1]),
        'extension_timeout': 5,
    },
    'agent': {'extensions': LOADED[-1]},
    'lbaas': {'providers': 'pool_files'},
    'ml2': {'extension_drivers': 'qos'},
    'service_providers': {
        'service_provider': f'VPN:strongswan:{VPN}.service_drivers.ipsec.'
        'IPsecVPNDriver:default'
    },
    'vpnagent': {
        'vpn_device_driver': f'{VPN}.device_drivers.strongswan_ipsec.'
        'StrongSwanDriver'
    },
}


def install_extensions(directory):
    """Install the tutorial's package, and declare the broken extension."""
    source = shutil.copytree(EXAMPLE, directory / 'source')
    target = directory / 'site'
    pip = [sys.executable, '-m', 'pip', 'install', '--quiet', '--no-deps']
    subprocess.run(
        [*pip, '--no-build-isolation', f'--target={target}', source],
        check=True,
    )
    info = target / 'broken-1.dist-info'
    info.mkdir()
    (info / 'METADATA').write_text('Name: broken\nVersion: 1\n')
    (info / 'entry_points.txt').write_text(
        '[neutron.agent.l3.extensions]\n'
        f'broken = {__package__}.broken_extension:Broken\n'
    )
    return target


@pytest.fixture(scope='module')
def _cloud(tmp_path_factory):
    target = install_extensions(tmp_path_factory.mktemp('packages'))
    directory = tmp_path_factory.mktemp('extensions')
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv('PYTHONPATH', str(target), prepend=':')
        options = {'nodes': 2, 'agents': 'l3', 'settings': SETTINGS}
        with clouds.running(directory, **options) as cloud:
            yield cloud


@pytest.fixture(autouse=True)
def broken(cloud):
    def set_mode(mode):
        cloud.layout.write('etc/broken', mode)

    set_mode('mended')
    yield set_mode
    set_mode('mended')


def logs(cloud, node, pattern):
    log = f'l3-agent@{node}'
    return support.eventually(lambda: re.search(pattern, cloud.log(log), re.S))


def wait_for_health(cloud, node, name, state):
    def probe():
        found = networks.health(cloud, node)[name]
        assert found['state'] == state, found
        return found

    return support.eventually(probe)['last_error']


def test_the_agent_lists_its_extensions(cloud):
    for agent in networks.l3_agents(cloud):
        assert agent['configurations']['extensions'] == LOADED
    stored = cloud.sql(
        "SELECT resource_versions FROM agents WHERE topic = 'l3_agent'"
    )
    assert stored == [('{"FirewallGroupRevision": "1.0"}',)] * 2


def test_stock_extensions_work_beside_the_firewall(cloud, api, new_site):
    public, _ = api.network('203.0.113.0/24', **{'router:external': True})
    site = new_site(external_gateway_info={'network_id': public})
    server, outsider = site.vms[1], site.vm(public)
    floating = api.create('/floatingips', floating_network_id=public)
    for port in 22, 80:
        forwarding = {
            'protocol': 'tcp',
            'external_port': 8000 + port,
            'internal_port': port,
            'internal_port_id': server.port['id'],
            'internal_ip_address': server.address,
        }
        path = f'/floatingips/{floating["id"]}/port_forwardings'
        cloud.call('POST', path, {'port_forwarding': forwarding})
        outsider.reaches(floating['floating_ip_address'], 8000 + port)
    api.settle(api.group([site.ports[1]], api.policy('allow tcp 80')))
    assert [
        outsider.tries(floating['floating_ip_address'], port)
        for port in (8080, 8022)
    ] == ['allow', 'deny']
    for name in 'vpnaas', 'fip_qos', 'port_forwarding':
        wait_for_health(cloud, site.node, name, 'ok')


def test_one_that_raises_is_reported_and_retried(cloud, api, new_site, broken):
    broken('raise')
    site = new_site()
    client, server = site.vms
    group = api.group([site.ports[1]], api.policy('allow tcp 80'))
    api.settle(group)
    assert [client.tries(server.address, p) for p in (80, 22)] == [
        'allow',
        'deny',
    ]
    node = site.node
    logs(cloud, node, f'Group {group} is at revision')
    logs(cloud, node, f"Router {site.router} has the devices [^\n]*'qr-")
    error = wait_for_health(cloud, node, 'broken', 'failing')
    assert (
        error
        == f'add_router (router {site.router}): RuntimeError: out of order'
    )
    wait_for_health(cloud, node, 'firewall', 'ok')

    broken('mended')
    logs(
        cloud, node, f'Mended: add {site.router}.*Mended: update {site.router}'
    )
    wait_for_health(cloud, node, 'broken', 'ok')

    broken('raise')
    site.delete()
    support.eventually(lambda: not site.is_on(node))
    broken('mended')
    logs(cloud, node, f'Mended: delete {site.router}')
    cloud.excuse_logs('l3-agent')


def test_one_that_hangs_blocks_nothing(cloud, api, new_site, broken):
    broken('hang')
    site = new_site(ha=True)
    client, server = site.vms
    api.settle(api.group([site.ports[1]], api.policy('allow tcp 80')))
    site.fail_over()
    client.reaches(server.address, 80)
    assert client.tries(server.address, 22) == 'deny'
    site.delete()
    for node in cloud.layout.options.node_names:
        support.eventually(lambda n=node: not site.is_on(n))
        assert 'no return within 5 s' in wait_for_health(
            cloud, node, 'broken', 'hung'
        )
    broken('mended')
    logs(cloud, node, f'Mended: delete {site.router}')
    wait_for_health(cloud, node, 'broken', 'ok')


def test_the_tutorials_driver_gets_pools(cloud):
    config = pathlib.Path(cloud.layout.path('etc/node1/service-agent.conf'))
    config.write_text(
        config.read_text().replace(','.join(LOADED[:-1]), 'pool_files')
    )
    cloud.layout.options = dataclasses.replace(
        cloud.layout.options, agents='l3 service'
    )
    cloud.sandbox.start('service-agent@node1')
    healthy = 'SELECT 1 FROM midonet_service_devices WHERE error IS NULL'
    support.eventually(lambda: cloud.sql(healthy))
    api = balancers.Api(cloud)
    pool = api.pool(api.network('10.0.0.0/24')[1][0])
    api.member(pool, '10.0.0.9')
    api.wait(pool)
    path = f'/run/node1/pool-files/{pool["id"]}'
    assert networks.on_node(cloud, 'node1', f'cat {path}') == '10.0.0.9 8080\n'


def test_periodic_and_stop_hooks_run(cloud):
    logs(cloud, 'node1', 'Routers on this node')
    cloud.sandbox.stop('l3-agent@node1')
    logs(cloud, 'node1', 'The router log ends here')
    cloud.sandbox.start('l3-agent@node1')


@pytest.mark.parametrize(
    ('names', 'message'),
    [
        ('firewal', 'unknown name firewal; .*firewall, '),
        ('firewall, fwaas_v2', 'firewall and fwaas_v2 cannot run together'),
    ],
)
def test_a_wrong_name_stops_the_agent(cloud, names, message):
    cloud.layout.write(
        'etc/typo.ini', f'[DEFAULT]\nextension_drivers = {names}'
    )
    files = ' '.join(
        f'--config-file {cloud.layout.path("etc/" + name)}'
        for name in ('neutron.conf', 'node1/l3_agent.ini', 'typo.ini')
    )
    entry = ' '.join(cloud.sandbox.command([], node='node1'))
    result = cloud.run(f'{entry} neutron-l3-agent-midonet {files}', status=1)
    last = result.stderr.splitlines()[-1]
    assert re.match(f'ERROR: extension_drivers: {message}', last)
