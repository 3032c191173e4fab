# SPDX-License-Identifier: Apache-2.0
"""Take over a cloud that networking-midonet has left, as the manual says."""

import contextlib
import functools
import json
import re
import types

import pytest

from midonet_ext.tests import clouds
from midonet_ext.tests import manual
from midonet_ext.tests import networking_midonet
from midonet_ext.tests import overlays
from midonet_ext.tests import schemas
from midonet_ext.tests import support

MANAGE = 'midonet-ext-manage'
VPNS = '/vpn/vpnservices'
OLD_OPTIONS = """
[DEFAULT]
core_plugin = midonet_v2_ext
service_plugins = midonet_l3,midonet_gwdevice,qos
[service_providers]
service_provider = VPN:Midonet:midonet.neutron.services.vpn.Driver:default
"""


@pytest.fixture(scope='module')
def cloud(tmp_path_factory):
    settings = {
        'DEFAULT': {'service_plugins': 'midonet_router,qos,vpnaas'},
        'ml2': {'extension_drivers': 'port_security,qos'},
        'quotas': overlays.UNLIMITED,
    }
    with clouds.running(
        tmp_path_factory.mktemp('takeover'),
        {'poll_interval': '0.3'},
        settings=settings,
        database='mariadb',
        overlay=True,
        vpn=True,
    ) as cloud:
        yield cloud


@pytest.fixture
def api(cloud):
    yield overlays.Api(cloud)
    cloud.check_logs()


@pytest.fixture
def cluster(cloud):
    with contextlib.closing(networking_midonet.Cluster(cloud)) as cluster:
        yield cluster


@pytest.fixture
def old(cloud, api, cluster):
    """A healthy cloud of networking-midonet's. Only the API is running."""
    hosts = [api.host() for _ in range(2)]
    cloud.sandbox.stop('periodic-workers')
    cloud.midonet.wipe_topology()
    cloud.sql('DELETE FROM midonet_overlay_ledger')
    old = build(api, hosts[0]['host'])
    old.hosts = hosts
    networking_midonet.rewrite_rows(cloud)
    cluster.fill()
    # It never sent the changes of a group.
    api.update(overlays.GROUPS, old.group, name='renamed')
    cloud.midonet.record_history(True)
    cloud.midonet.history()
    return old


def build(api, host):
    """Make the objects on another backend, which refuses none of them."""
    old = types.SimpleNamespace()
    network = functools.partial(
        api.network, **{'provider:network_type': 'vxlan'}
    )
    router = functools.partial(
        api.router, flavor_id=api.flavor(overlays.AGENT_PROVIDER)
    )
    body = {'policy': {'name': 'gold'}}
    old.policy = api.cloud.call('POST', '/qos/policies', body)['policy']['id']
    old.public, (outside, old.ipv6_subnet) = network(
        '203.0.113.0/24', '2001:db8::/64', **{'router:external': True}
    )
    old.network, (old.subnet,) = network('10.0.0.0/24', dhcp=True, mtu=1300)
    uplink, _ = network('192.0.2.0/24', name='uplink')
    old.group, old.unused_group = api.security_group(), api.security_group()
    old.rule = api.allow(old.group, protocol='tcp', remote_group_id=old.group)
    # The API refuses this for a port of ours, but it is in force.
    api.allow(old.group, ethertype='IPv6', protocol='58', port_range_min=128)
    old.ports = [
        api.port(
            old.network,
            host,
            device_owner='compute:zone-a',
            security_groups=[old.group],
            allowed_address_pairs=[{'ip_address': '10.0.0.250'}],
            extra_dhcp_opts=[{'opt_name': 'mtu', 'opt_value': '1400'}],
        )
        for _ in range(4)
    ]
    old.limited = api.port(old.network, qos_policy_id=old.policy)
    api.port(old.network, device_owner='network:dhcp')
    old.router = router(old.public, old.subnet)
    api.update('/routers', old.router, routes=overlays.ROUTES)
    old.floating_ips = [api.floating_ip(old.public, p) for p in old.ports[:3]]
    api.floating_ip(old.public)
    old.second_router = router(old.public, network('10.1.0.0/24')[1][0])
    old.vpn = api.create(VPNS, router_id=old.second_router)['id']
    old.bare_router = router()
    old.edge = router(None, outside)
    port = api.edge_port(uplink, host, 'eth1')
    assert api.change_router(old.edge, 'add_router_interface', port_id=port).ok
    return old


def drift(api, cluster, old):
    """Return what is then to become of each object."""
    new = {name: support.new_id() for name in ('network', 'port', 'rule')}
    cluster.post('networks', {'id': new['network'], 'name': 'deleted'})
    mac = 'fa:16:3e:00:00:01'
    orphan = {'network_id': new['network'], 'mac_address': mac}
    cluster.post('ports', {'id': new['port'], **orphan})
    rule = api.show(overlays.RULES, old.rule)
    revoked = {**rule, 'id': new['rule'], 'remote_group_id': None}
    cluster.post('security_group_rules', revoked)

    cluster.delete('security_group_rules', old.rule)
    cluster.delete('floating_ips', old.floating_ips[0])
    cluster.delete('ports', old.ports[3])
    cluster.delete('routers', old.bare_router)

    cluster.change('subnets', old.subnet, dns_nameservers=['192.0.2.53'])
    cluster.change('ports', old.ports[0], port_security_enabled=False)
    cluster.change('floating_ips', old.floating_ips[1], port_id=None)
    cluster.change('routers', old.router, routes=overlays.ROUTES[:1])

    outdated = {**api.show('/ports', old.ports[2]), 'mac_address': mac}
    cluster.delete('ports', outdated['id'])
    cluster.post('ports', outdated)
    cluster.bind(outdated)
    cluster.change(
        'floating_ips',
        old.floating_ips[2],
        **api.show('/floatingips', old.floating_ips[2]),
    )
    (gateway,) = api.router_ports(old.second_router, 'gateway')
    cluster.change('ports', gateway['id'])
    (interface,) = api.router_ports(old.second_router)
    cluster.delete('ports', interface['id'])
    cluster.post('ports', interface)

    api.cloud.sql(
        'INSERT INTO bgp_speakers (id, name, local_as, ip_version, '
        'advertise_floating_ip_host_routes, advertise_tenant_networks) '
        "VALUES ('speaker', 'edge', 64512, 4, 1, 1)"
    )
    return {
        'remove': set(new.values()),
        'replace': {old.ports[2], gateway['id'], interface['id']},
        'repair': {
            *(old.subnet, old.ports[0]),
            *(old.floating_ips[1], old.router),
        },
        'create': {
            *(old.rule, old.floating_ips[0]),
            *(old.ports[3], old.bare_router),
        },
        'leave alone': {old.ipv6_subnet, old.limited, old.vpn, 'speaker'},
    }


def by_action(output):
    found = {}
    for item in json.loads(output):
        found.setdefault(item['action'], set()).add(item['id'])
    return found


def config_files(cloud, folder, options):
    """Return the arguments that add these options to the cloud's own."""
    (extra := folder / 'extra.conf').write_text(options)
    config = cloud.layout.path('etc/neutron.conf')
    return f'--config-file {config} --config-file {extra}'


def wait_for_an_audit(cloud):
    def lists():
        counts = cloud.midonet.report()['requests']
        return sum(n for r, n in counts.items() if r.endswith('/subnets'))

    goal = lists() + 2
    support.eventually(lambda: lists() >= goal, 120)


def inherited(cloud):
    topology = cloud.midonet.topology()
    return {*topology['ports'], *topology['security_groups']}


@pytest.mark.long
def test_a_healthy_cloud_is_adopted_without_a_write(
    cloud, api, cluster, old, tmp_path
):
    # A wrong midonet_uri can lead to an empty cluster.
    cloud.midonet.wipe_topology()
    cloud.sandbox.start('periodic-workers')
    api.update('/networks', old.network, description='changed')
    api.wait_for_object(old.network, status_description='overlay adopt')
    refused = cloud.run(f'{MANAGE} overlay rebuild', status=2)
    assert 'run "overlay adopt"' in refused.stderr
    listed = cloud.run(f'{MANAGE} overlay adopt --dry-run -f json').stdout
    assert old.router in by_action(listed)['create']
    assert cloud.midonet.history() == []
    cluster.fill()
    cloud.midonet.history()
    before = cloud.midonet.topology()
    files = config_files(
        cloud, tmp_path, '[DEFAULT]\nservice_plugins = router'
    )
    refused = cloud.run(f'{MANAGE} {files} overlay adopt', status=2)
    assert 'Add midonet_router to service_plugins.' in refused.stderr

    adopted = cloud.run(f'{MANAGE} overlay adopt -f json')

    assert by_action(adopted.stdout).keys() == {'adopt', 'leave alone'}
    wait_for_an_audit(cloud)
    api.check_cluster(inherited(cloud))
    assert cloud.midonet.history() == []
    assert cloud.midonet.topology() == before
    for port in old.ports:
        shown = api.show('/ports', port)
        assert shown['status'] == 'ACTIVE'
        assert shown['binding:vif_type'] == 'midonet'
    api.wait_for_status('/floatingips', old.floating_ips[0])
    assert api.all('/agent_findings', kind='object_unknown') == []

    assert api.show(VPNS, old.vpn)['status'] == 'ERROR'
    refused = api.request('POST', VPNS, {'router_id': old.router})
    assert refused.status_code == 400
    assert 'MidoNet routers do not support VPNs.' in refused.text
    api.delete(VPNS, old.vpn)

    # mm-ctl does not bind a running instance's port again.
    cluster.unbind(api.show('/ports', old.ports[0]))
    cloud.run(f'{MANAGE} overlay rebuild')
    api.check_cluster(inherited(cloud))
    api.clear()
    api.delivered()


def test_the_manuals_commands_take_over_a_cloud_that_has_drifted(
    cloud, api, cluster, old, tmp_path
):
    expected = drift(api, cluster, old)
    cloud.sandbox.stop('neutron-api')
    schemas.drop(cloud.layout)
    networking_midonet.add_tables(cloud.sql)
    cloud.sql('CREATE TABLE alembic_version_midonet (version_num TEXT)')
    cloud.midonet.history()
    (tmp_path / '.neutron').symlink_to(cloud.layout.path('etc'))
    check, migrate, adopt_hosts, preview, adopt, status = manual.commands(
        'install/networking-midonet.rst'
    )

    def run(line, status=0):
        return manual.run(cloud, [line], status, HOME=str(tmp_path))

    def steps(options='', status=2):
        files = config_files(cloud, tmp_path, options)
        line = check.replace(' upgrade', f' {files} upgrade')
        (result,) = (
            each['details']
            for each in json.loads(run(f'{line} --json', status))['checks']
            if 'networking-midonet' in each['check']
        )
        return result

    remaining = steps(OLD_OPTIONS)
    for step in (
        'replace midonet_v2_ext with midonet.',
        'replace midonet_l3 with midonet_router.',
        'Remove midonet_gwdevice',
        'Remove VPN:Midonet:',
        *(f'Run "{line}".' for line in (migrate, adopt_hosts)),
        'Run "midonet-ext-manage overlay adopt".',
    ):
        assert step in remaining
    run(migrate)
    run(adopt_hosts)
    assert 'not be bound while no MidoNet host' in run(f'{preview} -f json')
    cloud.sandbox.start('periodic-workers')
    mirrored = (
        'SELECT 1 FROM midonet_hosts JOIN midonet_agent_membership USING (id)'
    )
    support.eventually(lambda: len(cloud.sql(mirrored)) >= len(old.hosts))
    listed = run(f'{preview} -f json')
    assert json.loads(listed)[0]['kind'] == 'security_group_rule'
    found = by_action(listed)
    assert old.ports[1] in found.pop('adopt')
    assert found == expected
    assert 'will not be bound' not in listed
    refused = cloud.run(f'{MANAGE} overlay adopt', status=2)
    assert 'add --remove and --replace' in refused.stderr
    assert re.search(r'adopt +\| port +\| \(\d+ of them\)', refused.stdout)
    kept = cloud.run(f'{adopt} --keep {json.loads(listed)[0]["id"]}', status=2)
    assert 'cannot keep' in kept.stderr
    assert cloud.midonet.history() == []

    run(adopt)
    cloud.sandbox.start('neutron-api')

    api.check_cluster(inherited(cloud))
    writes = json.dumps(cloud.midonet.history())
    assert f'/ports/{old.ports[1]}' not in writes
    for port in old.ports:
        api.wait_for_port(port)
    for router in api.all('/routers'):
        api.wait_for_status('/routers', router['id'])
    run(status)
    assert steps(status=1).startswith('Lower the MTU of networks to 1450')
    change_everything(api, old)
    api.delete(VPNS, old.vpn)
    api.clear()
    default_groups = {each['id'] for each in api.all(overlays.GROUPS)}
    api.check_cluster(default_groups)


def change_everything(api, old):
    def check():
        api.check_cluster(inherited(api.cloud))

    for network in api.all('/networks'):
        api.update('/networks', network['id'], name='new', mtu=1450)
    for subnet in api.all('/subnets', ip_version=4):
        api.update('/subnets', subnet['id'], dns_nameservers=['192.0.2.54'])
    api.update('/subnets', old.ipv6_subnet, name='new')
    for group in old.group, old.unused_group:
        api.update(overlays.GROUPS, group, name='new')
        api.allow(group, protocol='udp')
    for port in api.all('/ports'):
        changes = {'name': 'new'}
        if port['id'] in (*old.ports, old.limited):
            changes['security_groups'] = [old.unused_group]
        api.update('/ports', port['id'], **changes)
    for router in api.all('/routers'):
        api.update('/routers', router['id'], name='new', routes=[])
    no_snat = {'network_id': old.public, 'enable_snat': False}
    api.update('/routers', old.router, external_gateway_info=no_snat)
    api.update('/routers', old.bare_router, external_gateway_info=no_snat)
    for floating_ip in old.floating_ips:
        api.update('/floatingips', floating_ip, port_id=None)
    api.update('/floatingips', old.floating_ips[0], port_id=old.ports[1])
    check()
    built = api.delivered()['bridge_ports'][old.limited]
    assert built['qos_policy_id'] == old.policy

    # An instance moves, and its port needs mm-ctl no longer.
    moved = api.update(
        '/ports', old.ports[1], **{'binding:host_id': old.hosts[1]['host']}
    )
    assert moved['binding:vif_type'] == 'tap'
    check()
    api.wait_for_port(old.ports[1])
