# SPDX-License-Identifier: Apache-2.0
"""What neutron-fwaas's own plugin has stored is enforced as it is shown.

A second API runs that plugin on the sandbox's database.
"""

import copy
import dataclasses
import json
import random

import netaddr
from neutron_lib import constants
import pytest

from midonet_ext.sandbox import layout
from midonet_ext.sandbox import processes
from midonet_ext.sandbox.components import neutron
from midonet_ext.services.firewall import rules
from midonet_ext.services.firewall.node import classifier
from midonet_ext.tests import firewalls
from midonet_ext.tests import support
from midonet_ext.tests.firewalls import POLICIES
from midonet_ext.tests.firewalls import RULES
from midonet_ext.tests.fullstack import networks

pytestmark = pytest.mark.parametrize('cloud', ['mariadb'], indirect=True)

PORTS = [None, '0', 0, '0:0', '00', '0:80', '0:65535', '22', ' 22', '1:1024']
ADDRESSES = {
    4: [None, '10.0.0.1', '10.0.0.9/24', '0.0.0.0/0', '0.0.0.0'],
    6: [None, 'FD00::1', '::/0', '::ffff:1.2.3.4', 'fd00::/ffff::', '::/+8'],
}
FIELDS = {
    'protocol': [
        'tcp',
        'udp',
        'tcp',
        'udp',
        'icmp',
        'ipv6-icmp',
        'sctp',
        None,
    ],
    'source_port': [None, None, *PORTS],
    'destination_port': PORTS,
    'action': ['allow', 'DENY', 'reject'],
}
# No validator sees these.
DEFAULT_RULES = {
    'protocol': 'gre',
    'ingress_source_ipv4_address': '10.0.0.0/255.0.0.0',
}


@pytest.fixture(scope='module')
def stock(_mariadb_cloud):
    cloud, supervisor = (
        copy.copy(_mariadb_cloud),
        _mariadb_cloud.sandbox.supervisor,
    )
    ports = layout.Layout.new(cloud.layout.directory, layout.Options()).ports
    cloud.layout = dataclasses.replace(cloud.layout, ports=ports)
    cloud.layout.write_ini(
        'etc/stock.conf',
        networks.STOCK_FIREWALL['settings'],
        {'default_fwg_rules': DEFAULT_RULES},
    )
    service = processes.Service(
        'stock-api',
        neutron.NeutronServer(cloud.layout, supervisor).gunicorn('neutron'),
        {
            **neutron.environment(cloud.layout),
            'OS_NEUTRON_CONFIG_FILES': f'{neutron.CONFIG};etc/stock.conf',
        },
        ready_url=cloud.layout.url('neutron'),
    )
    try:
        supervisor.start(service)()
        assert 'fwaas-large-policies' not in str(
            cloud.call('GET', '/extensions')
        )
        yield firewalls.Api(cloud)
    finally:
        supervisor.stop(service.name, kill=True)


def meaning(shown):
    """Read a rule as a user of the API would."""
    version = shown['ip_version']
    name = shown['protocol']
    if (name, version) == ('icmp', 6):
        name = 'ipv6-icmp'

    def network(side):
        address = shown[f'{side}_ip_address']
        found = netaddr.IPNetwork(address or '0.0.0.0/0')
        return rules.Network(found.first, found.prefixlen)

    def ports(side):
        ends = (shown[f'{side}_port'] or '0:65535').split(':')
        return int(ends[0]), int(ends[-1])

    return rules.Rule(
        shown['action'],
        version,
        name and constants.IP_PROTOCOL_MAP[name],
        network('source'),
        network('destination'),
        ports('source'),
        ports('destination'),
    )


def assert_enforced_as_shown(api, policy):
    router = firewalls.Router(api)
    project = api.show(POLICIES, policy)['project_id']
    api.create(
        firewalls.GROUPS,
        project_id=project,
        ports=[router.port],
        ingress_firewall_policy_id=policy,
    )
    lines = router.pull()[0].ingress
    shown = [api.show(RULES, rule) for rule in api.rules_of(policy)]
    assert list(map(rules.parse, lines)) == list(map(meaning, shown))
    assert classifier.compile_policy(lines).chains
    return shown


def random_rule(stock, chance):
    """Create a rule and edit it, with whatever neutron-fwaas accepts."""
    version = chance.choice([4, 6])
    rule = stock.create(RULES, protocol='tcp', ip_version=version)['id']
    fields = {
        **FIELDS,
        'source_ip_address': ADDRESSES[version],
        'destination_ip_address': ADDRESSES[version],
    }
    for names in list(fields)[1:], ['protocol']:
        body = {name: chance.choice(fields[name]) for name in names}
        reply = stock.request('PUT', f'{RULES}/{rule}', body)
        assert reply.status_code in (200, 400), reply.text
    return rule


def test_random_rules(api, stock):
    chance = random.Random(1)
    ids = [random_rule(stock, chance) for _ in range(60)]
    policy = stock.create(POLICIES, firewall_rules=ids)['id']
    changed = set()
    for ours in assert_enforced_as_shown(api, policy):
        for field, value in stock.show(RULES, ours['id']).items():
            if ours[field] != value:
                assert (field[-5:], value, ours[field][:2]) == (
                    '_port',
                    None,
                    '0:',
                )
                if ours[field] != '0:65535':
                    changed.add(ours['id'])
    assert changed

    # The upgrade check names exactly the rules whose meaning changes.
    config = api.cloud.layout.path(neutron.CONFIG)
    command = f'neutron-status --config-file {config} upgrade --json check'
    checks = json.loads(api.cloud.run(command, status=1).stdout)['checks']
    (found,) = (
        each for each in checks if each['check'] == 'Firewall port ranges'
    )
    assert {rule for rule in ids if rule in found['details']} == changed


def test_the_default_rules(api, stock):
    query = {'project_id': support.new_id(), 'name': 'default ingress'}
    stock.cloud.call('GET', POLICIES, **query)
    (policy,) = api.cloud.call('GET', POLICIES, **query)['firewall_policies']
    shown = assert_enforced_as_shown(api, policy['id'])
    assert [rule['protocol'] for rule in shown] == ['gre', 'gre']


def test_a_port_whose_id_was_typed_in_upper_case(api, stock):
    """The node derives the device's name from the id."""
    router = firewalls.Router(api)
    stock.group([router.port.upper()], stock.policy('deny'))
    assert router.pull()[0].port_ids == [router.port]
