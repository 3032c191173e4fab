# SPDX-License-Identifier: Apache-2.0
"""Every route that we add or change, by every role, on everyone's ids.

In a request, ``{it.pool}`` is a pool of the project under test, and
``{mine.pool}`` one of the caller's own. An admin acts for the project under
test. A name that starts with ``new_`` is a resource that no request has used.
"""

import itertools
import json
import re
from typing import NamedTuple

from neutron_fwaas import policies as fwaas_policies
import pytest

from midonet_ext import policies
from midonet_ext.tests import balancers
from midonet_ext.tests import support
from midonet_ext.tests.balancers import MEMBERS
from midonet_ext.tests.balancers import MONITORS
from midonet_ext.tests.balancers import POOLS
from midonet_ext.tests.balancers import VIPS
from midonet_ext.tests.firewalls import GROUPS
from midonet_ext.tests.firewalls import POLICIES
from midonet_ext.tests.firewalls import RULES
from midonet_ext.tests.firewalls import TRACE

CALLERS = {
    'admin': ('admin', 'admin,member,reader'),
    'owner': ('alpha', 'member,reader'),
    'reader': ('alpha', 'reader'),
    'other': ('beta', 'member,reader'),
    'sharer': ('sharing', 'member,reader'),
}
# All that can be shared is shared in the last one.
PROJECTS = 'alpha', 'beta', 'sharing'

# Who may call a route, besides admins: the callers, for each project's ids.
ADMIN = {}
READ = {'alpha': {'owner', 'reader'}, 'beta': {'other'}, 'sharing': {'sharer'}}
WRITE = {'alpha': {'owner'}, 'beta': {'other'}, 'sharing': {'sharer'}}
READ_OR_SHARED = {**READ, 'sharing': set(CALLERS)}
WRITE_OR_SHARED = {**WRITE, 'sharing': set(CALLERS) - {'reader'}}


class Route(NamedTuple):
    allowed: dict
    request: str
    body: dict | None = None
    # A list may answer anyone, but must hold this id only if allowed.
    lists: str | None = None


def resource_routes(path, name, read, create, change):
    singular = path.rpartition('/')[2][:-1].replace('policie', 'policy')
    item = f'{path}/{{it.{name}}}'
    return [
        Route(read, f'GET {path}', lists=f'{{it.{name}}}'),
        Route(read, f'GET {item}'),
        Route(
            WRITE,
            f'POST {path}',
            {singular: {**create, 'project_id': '{it.project}'}},
        ),
        Route(WRITE, f'PUT {item}', {singular: change}),
        Route(WRITE, f'DELETE {path}/{{it.new_{name}}}'),
    ]


def own(singular, **body):
    return {singular: {**body, 'project_id': '{mine.project}'}}


POOL = {'protocol': 'HTTP', 'lb_method': 'ROUND_ROBIN'}
VIP = {'protocol': 'HTTP', 'protocol_port': 80}
MEMBER = {'address': '10.0.0.200', 'protocol_port': 80}
MONITOR = {'type': 'TCP', 'delay': 1, 'timeout': 1, 'max_retries': 1}
RENAME = {'name': 'renamed'}

FIREWALL = [
    *resource_routes(RULES, 'rule', READ_OR_SHARED, {}, RENAME),
    *resource_routes(POLICIES, 'policy', READ_OR_SHARED, {}, RENAME),
    *resource_routes(GROUPS, 'group', READ_OR_SHARED, {}, RENAME),
    Route(
        READ_OR_SHARED,
        f'GET {RULES}?firewall_policy_id={{it.policy}}',
        lists='{it.rule}',
    ),
    Route(READ, f'GET {GROUPS}/{{it.group}}/counters'),
    Route(READ, f'GET {GROUPS}/{{it.group}}/log'),
    Route(WRITE, f'PUT {GROUPS}/{{it.group}}/log', {'log': {'enabled': True}}),
    Route(READ_OR_SHARED, f'GET {POLICIES}/{{it.policy}}/check'),
    Route(
        READ,
        f'GET {TRACE}?source=10.0.0.1&destination=10.0.1.1&protocol=icmp'
        '&router_id={it.router}',
    ),
    Route(
        WRITE,
        f'PUT {POLICIES}/{{it.policy}}/insert_rule',
        {'firewall_rule_id': '{it.new_rule}'},
    ),
    Route(
        WRITE,
        f'PUT {POLICIES}/{{it.new_full_policy}}/remove_rule',
        {'firewall_rule_id': '{it.rule}'},
    ),
    Route(
        WRITE_OR_SHARED,
        f'PUT {POLICIES}/{{mine.policy}}/insert_rule',
        {'firewall_rule_id': '{it.new_rule}'},
    ),
    Route(
        WRITE_OR_SHARED,
        f'POST {POLICIES}',
        own('firewall_policy', firewall_rules=['{it.rule}']),
    ),
    Route(
        WRITE_OR_SHARED,
        f'PUT {POLICIES}/{{mine.new_policy}}',
        {'firewall_policy': {'firewall_rules': ['{it.rule}']}},
    ),
    Route(
        WRITE_OR_SHARED,
        f'POST {GROUPS}',
        own('firewall_group', ingress_firewall_policy_id='{it.policy}'),
    ),
    Route(
        WRITE_OR_SHARED,
        f'PUT {GROUPS}/{{mine.group}}',
        {'firewall_group': {'egress_firewall_policy_id': '{it.policy}'}},
    ),
    Route(
        WRITE,
        f'POST {GROUPS}',
        own('firewall_group', ports=['{it.new_router_port}']),
    ),
    Route(
        WRITE,
        f'PUT {GROUPS}/{{mine.group}}',
        {'firewall_group': {'ports': ['{it.new_router_port}']}},
    ),
    Route(
        ADMIN,
        f'POST {GROUPS}',
        own('firewall_group', ports=['{it.new_guest_router_port}']),
    ),
    Route(
        ADMIN,
        f'PUT {RULES}/{{it.new_rule}}',
        {'firewall_rule': {'shared': True}},
    ),
]
BALANCERS = [
    *resource_routes(
        POOLS, 'pool', READ, {**POOL, 'subnet_id': '{it.subnet}'}, RENAME
    ),
    *resource_routes(
        VIPS,
        'vip',
        READ,
        {**VIP, 'subnet_id': '{it.subnet}', 'pool_id': '{it.new_pool}'},
        RENAME,
    ),
    *resource_routes(
        MEMBERS,
        'member',
        READ,
        {**MEMBER, 'pool_id': '{it.new_pool}'},
        {'weight': 2},
    ),
    *resource_routes(MONITORS, 'monitor', READ, MONITOR, {'max_retries': 3}),
    Route(READ, f'GET {POOLS}/{{it.pool}}/stats'),
    Route(
        WRITE_OR_SHARED,
        f'POST {POOLS}',
        own('pool', **POOL, subnet_id='{it.subnet}'),
    ),
    Route(
        ADMIN,
        f'POST {POOLS}',
        own('pool', **POOL, subnet_id='{it.external_subnet}'),
    ),
    Route(
        WRITE_OR_SHARED,
        f'POST {VIPS}',
        own('vip', **VIP, subnet_id='{it.subnet}', pool_id='{mine.new_pool}'),
    ),
    Route(
        WRITE,
        f'POST {VIPS}',
        own('vip', **VIP, subnet_id='{mine.subnet}', pool_id='{it.new_pool}'),
    ),
    Route(
        WRITE,
        f'PUT {VIPS}/{{mine.new_vip}}',
        {'vip': {'pool_id': '{it.new_pool}'}},
    ),
    Route(
        WRITE,
        f'POST {MEMBERS}',
        own('member', **MEMBER, pool_id='{it.new_pool}'),
    ),
    Route(
        WRITE_OR_SHARED,
        f'POST {MEMBERS}',
        own(
            'member',
            address='{it.address}',
            protocol_port=80,
            pool_id='{mine.new_f5_pool}',
        ),
    ),
    Route(
        WRITE,
        f'PUT {MEMBERS}/{{mine.new_member}}',
        {'member': {'pool_id': '{it.new_pool}'}},
    ),
    Route(
        WRITE,
        f'POST {POOLS}/{{it.new_pool}}/health_monitors',
        {'health_monitor': {'id': '{mine.monitor}'}},
    ),
    Route(
        WRITE,
        f'POST {POOLS}/{{mine.new_pool}}/health_monitors',
        {'health_monitor': {'id': '{it.monitor}'}},
    ),
    Route(
        WRITE,
        'DELETE /lb/pools/{it.new_linked_pool}/health_monitors/{it.monitor}',
    ),
]
AGENTS = [
    Route(ADMIN, 'GET /agents', lists='{it.host}'),
    Route(ADMIN, 'GET /agents/{it.host}'),
    Route(ADMIN, 'PUT /agents/{it.host}', {'agent': {'description': 'x'}}),
    Route(ADMIN, 'DELETE /agents/{it.new_dhcp_agent}'),
    Route(ADMIN, 'GET /agent_findings'),
    Route(ADMIN, 'GET /midonet_hosts'),
    Route(ADMIN, 'GET /midonet_hosts/{it.host}'),
    Route(ADMIN, 'GET /midonet_cluster'),
    Route(ADMIN, 'GET /agent_memberships', lists='{it.membership}'),
    Route(ADMIN, 'GET /agent_memberships/{it.membership}'),
    Route(
        ADMIN,
        'POST /agent_memberships',
        {
            'agent_membership': {
                'id': '{it.new_host}',
                'ip_address': '{it.new_address}',
            }
        },
    ),
    Route(ADMIN, 'DELETE /agent_memberships/{it.new_membership}'),
    Route(ADMIN, 'GET /agents/{it.dhcp_agent}/dhcp-networks'),
    Route(
        ADMIN,
        'POST /agents/{it.dhcp_agent}/dhcp-networks',
        {'network_id': '{it.network}'},
    ),
    Route(ADMIN, 'GET /networks/{it.network}/dhcp-agents'),
    Route(ADMIN, 'DELETE /agents/{it.dhcp_agent}/dhcp-networks/{it.network}'),
    Route(ADMIN, 'GET /agents/{it.l3_agent}/l3-routers'),
    Route(
        ADMIN,
        'POST /agents/{it.l3_agent}/l3-routers',
        {'router_id': '{it.idle_router}'},
    ),
    Route(ADMIN, 'GET /routers/{it.idle_router}/l3-agents'),
    Route(ADMIN, 'DELETE /agents/{it.l3_agent}/l3-routers/{it.idle_router}'),
    Route(ADMIN, 'GET /agents/{it.lb_agent}/loadbalancer-pools'),
    Route(ADMIN, f'GET {POOLS}/{{it.pool}}/loadbalancer-agent'),
    Route(ADMIN, 'GET /agents/{it.lb_agent}/devices'),
    Route(ADMIN, 'GET /agents/{it.lb_agent}/devices/haproxy'),
    Route(
        ADMIN,
        'PUT /agents/{it.lb_agent}/devices/haproxy',
        {'device': {'admin_state_up': True}},
    ),
    Route(ADMIN, 'POST /agents/{it.dhcp_agent}/drain', {'drain': {}}),
    Route(ADMIN, 'GET /agents/{it.dhcp_agent}/drain'),
    Route(ADMIN, 'DELETE /agents/{it.dhcp_agent}/drain'),
    Route(ADMIN, 'POST /agent_rebalance', {'rebalance': {'dry_run': True}}),
    Route(ADMIN, 'GET /agent_drains'),
    Route(ADMIN, 'GET /agent_rebalance'),
    Route(ADMIN, 'DELETE /agent_rebalance'),
]
ROUTES = [*FIREWALL, *BALANCERS, *AGENTS]
# These need another cloud, so overlay/test_view.py sends them.
OVERLAY = [
    Route(ADMIN, 'GET /midonet_objects'),
    Route(ADMIN, 'GET /midonet_objects/{it.network}'),
]


class Project:
    """Makes each of a project's resources when a request first names it."""

    _numbers = itertools.count(1)

    def __init__(self, api, name):
        self._api = api
        self.project = f'{name}-{support.new_id()[:8]}'
        self._shared = name == 'sharing'
        self._range = f'10.{200 + PROJECTS.index(name)}'
        self.address = f'{self._range}.0.200'
        kinds = 'firewall_group', 'firewall_policy', 'firewall_rule', 'subnet'
        quota = dict.fromkeys([*kinds, 'router', 'pool', 'vip'], -1)
        api.cloud.call('PUT', f'/quotas/{self.project}', {'quota': quota})
        self.lb_agent = balancers.StandIn(
            api.cloud.engine, name, haproxy=1000, bigip=1000
        ).id

    def __getattr__(self, name):
        make = getattr(type(self), f'make_{name.removeprefix("new_")}')
        setattr(self, name, make(self))
        return getattr(self, name)

    def forget(self, name):
        vars(self).pop(name, None)

    def _create(self, path, **body):
        return self._api.create(path, project_id=self.project, **body)['id']

    def _subnet(self, network, cidr):
        return self._create(
            '/subnets',
            network_id=network,
            cidr=cidr,
            ip_version=4,
            enable_dhcp=False,
        )

    def _agent(self, agent_type):
        row = support.agent_row(support.new_id(), agent_type=agent_type)
        support.insert_agents(self._api.cloud.engine, [row])
        return row['id']

    def make_network(self):
        return self._create('/networks', shared=self._shared)

    def make_subnet(self):
        return self._subnet(self.network, f'{self._range}.0.0/24')

    def make_external_subnet(self):
        body = {'router:external': True}
        network = self._api.create('/networks', **body)['id']
        return self._subnet(network, f'{self._range}.255.0/24')

    def make_router(self):
        return self._create('/routers')

    make_idle_router = make_router

    def make_router_port(self, router=None):
        cidr = f'{self._range}.{next(self._numbers)}.0/24'
        return self._api.attach(
            router or self.router, self._subnet(self.network, cidr)
        )

    def make_guest_router_port(self):
        """Another project's router has it, on this project's network."""
        return self.make_router_port(self._api.create('/routers')['id'])

    def make_rule(self):
        return self._create(RULES, shared=self._shared)

    def make_policy(self):
        return self._create(
            POLICIES, shared=self._shared, firewall_rules=[self.rule]
        )

    make_full_policy = make_policy

    def make_group(self):
        return self._create(GROUPS, shared=self._shared)

    def make_pool(self, **body):
        return self._create(POOLS, subnet_id=self.subnet, **POOL, **body)

    def make_f5_pool(self):
        return self.make_pool(provider='f5')

    def make_linked_pool(self):
        pool = self.make_pool()
        link = {'health_monitor': {'id': self.monitor}}
        self._api.cloud.call('POST', f'{POOLS}/{pool}/health_monitors', link)
        return pool

    def make_vip(self):
        return self._create(
            VIPS, subnet_id=self.subnet, pool_id=self.make_pool(), **VIP
        )

    def make_member(self):
        return self._create(MEMBERS, pool_id=self.make_pool(), **MEMBER)

    def make_monitor(self):
        return self._create(MONITORS, **MONITOR)

    def make_host(self):
        return self._api.cloud.add_hosts({})[0]

    def make_address(self):
        return f'198.51.100.{next(self._numbers)}'

    def make_membership(self):
        host = self.make_host()
        assert self._api.cloud.admit(host, self.make_address()).ok
        return host

    def make_dhcp_agent(self):
        return self._agent('DHCP agent')

    def make_l3_agent(self):
        return self._agent('L3 agent')


# The workers write the other tables by themselves.
GUARDED_TABLES = {
    'firewall_rules_v2': '*',
    'firewall_policies_v2': '*',
    'firewall_groups_v2': '*',
    'firewall_policy_rule_associations_v2': '*',
    'firewall_group_port_associations_v2': '*',
    'midonet_lb_pools': '*',
    'midonet_lb_vips': '*',
    'midonet_lb_members': '*',
    'midonet_lb_monitors': '*',
    'midonet_lb_pool_monitors': '*',
    'midonet_drains': '*',
    'midonet_agent_membership': 'id',
    'midonet_hosts': 'id, description',
    'networkdhcpagentbindings': '*',
    'routerl3agentbindings': '*',
    'agents': 'id',
    'ports': 'id',
}


def snapshot(cloud):
    with cloud.engine.connect() as connection:
        return [
            connection.exec_driver_sql(f'SELECT {columns} FROM {table}').all()
            for table, columns in GUARDED_TABLES.items()
        ]


def is_refusal(reply):
    # Neutron answers 400 to a body that names another project, and
    # neutron-fwaas's error for another project's port is a 409.
    cause = {400: "Specifying 'project_id'", 409: 'PortInvalidProject'}
    if reply.status_code in cause:
        return cause[reply.status_code] in reply.text
    return reply.status_code in (403, 404)


def call(cloud, route, caller, projects, target):
    """Send the route's request, and return what is wrong with the answer."""
    home, roles = CALLERS[caller]
    scope = {'it': projects[target]}
    scope['mine'] = projects.get(home, scope['it'])
    named = []

    def look_up(match):
        named.append((scope[match[1]], match[2]))
        return getattr(*named[-1])

    template = json.dumps([route.request, route.body, route.lists])
    request, body, listed = json.loads(
        re.sub(r'\{(it|mine)\.(\w+)\}', look_up, template)
    )
    project = projects[home].project if home in projects else home
    headers = {'X-User-Id': caller, 'X-Project-Id': project, 'X-Roles': roles}
    allowed = caller == 'admin' or caller in route.allowed.get(target, ())
    is_forbidden_write = not allowed and not request.startswith('GET')
    before = is_forbidden_write and snapshot(cloud)
    reply = cloud.request(*request.split(), body, headers=headers)

    if reply.ok:
        for owner, name in named:
            if name.startswith('new_'):
                owner.forget(name)
    if listed and reply.ok:
        is_right = (listed in reply.text) == allowed
    else:
        is_right = reply.ok if allowed else is_refusal(reply)
    if not is_right:
        return f'{reply.status_code} {reply.text:.200}'
    if is_forbidden_write and snapshot(cloud) != before:
        return 'it was refused, but changed the database'
    return None


@pytest.mark.timeout(1800)
@pytest.mark.parametrize('cloud', ['mariadb'], indirect=True)
def test_who_may_call_what(api):
    projects = {name: Project(api, name) for name in PROJECTS}
    for each in projects.values():
        # A first list makes the project's default firewall group.
        api.cloud.call('GET', GROUPS, project_id=each.project)
        assert each.subnet
    # The admin comes last, and so cannot use up what the others might reach.
    callers = sorted(CALLERS, key='admin'.__eq__)
    faults = [
        f'{caller} on {target}: {route.request} {route.body}: {fault}'
        for route, target, caller in itertools.product(
            ROUTES, PROJECTS, callers
        )
        if (fault := call(api.cloud, route, caller, projects, target))
    ]
    assert not faults, '\n'.join(faults)


def test_the_matrix_has_every_route_that_a_policy_rule_names():
    def shape(request):
        return re.sub(r'\{.*?\}|haproxy', '*', request.partition('?')[0])

    named = {
        shape(f'{operation["method"]} {operation["path"]}')
        for rule in (*policies.list_rules(), *fwaas_policies.list_rules())
        for operation in getattr(rule, 'operations', ())
    }
    tested = {shape(route.request) for route in (*ROUTES, *OVERLAY)}
    assert named - tested == set()
