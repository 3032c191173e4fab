# SPDX-License-Identifier: Apache-2.0
"""Records the manual's requests and replies from a SQLite sandbox.

Run it with ``python -m midonet_ext.tests.api_examples``. The MidoNet cluster
is the simulator, and Neutron's agents are only rows.
"""

import json
import pathlib
import tempfile
import textwrap

from midonet_ext.common import resources
from midonet_ext.services.loadbalancer.kind import KIND
from midonet_ext.tests import balancers
from midonet_ext.tests import clouds
from midonet_ext.tests import firewalls
from midonet_ext.tests import manual
from midonet_ext.tests import overlays
from midonet_ext.tests import support

FOLDER = manual.ROOT / 'doc/source/reference/examples'
HEADER = '.. Recorded by "python -m midonet_ext.tests.api_examples".\n'


def as_lines(value, label='', width=74):
    """Write a value as JSON, with as many of its parts on a line as fit."""
    whole = label + json.dumps(value)
    if len(whole) <= width or not isinstance(value, dict | list):
        return [whole]
    if isinstance(value, dict):
        ends, parts = '{}', [(v, f'"{key}": ') for key, v in value.items()]
    else:
        ends, parts = '[]', [(item, '') for item in value]
    lines, can_continue = [], False
    for part in parts:
        *first, last = as_lines(*part, width - 2)
        if can_continue and not first and len(lines[-1] + last) < width - 3:
            lines[-1] += f' {last},'
        else:
            lines += [*first, f'{last},']
        can_continue = not first
    lines[-1] = lines[-1].removesuffix(',') + ends[1]
    if label or isinstance(value, list):
        return [label + ends[0], *(f'  {line}' for line in lines)]
    return [ends[0] + lines[0], *(f' {line}' for line in lines[1:])]


class Recorder:
    """Sends requests, and keeps each exchange as a part of a page."""

    def __init__(self, cloud):
        self.cloud = cloud
        self.parts = [HEADER]

    def __call__(self, title, request, body=None):
        """Send a request such as 'GET /agents', and return the reply."""
        method, path = request.split()
        reply = self.cloud.request(method, path, body)
        assert reply.ok, f'{request}: {reply.text}'
        answer = reply.json() if reply.content else None
        lines = [f'{method} /v2.0{path}']
        lines += as_lines(body) if body else []
        lines += ['', f'{reply.status_code} {reply.reason}']
        lines += as_lines(answer) if reply.content else []
        exchange = textwrap.indent('\n'.join(lines), '   ')
        self.parts.append(f'{title}:\n\n.. code-block:: text\n\n{exchange}\n')
        return answer

    def resource(self, path, name, body, change):
        """Create, change, list and show a resource, and return its id."""
        noun = name.replace('_', ' ').replace('vip', 'VIP')
        plural = f'{noun}s'.replace('ys', 'ies')
        made = self(f'Create a {noun}', f'POST {path}', {name: body})[name]
        item = f'{path}/{made["id"]}'
        self(f'Change a {noun}', f'PUT {item}', {name: change})
        self(f'List {plural}', f'GET {path}?fields=id&fields={min(change)}')
        self(f'Show a {noun}', f'GET {item}?fields={min(change)}')
        return made['id']


def add_agent(cloud, host, agent_type, binary, topic):
    row = support.agent_row(
        host, agent_type=agent_type, binary=binary, topic=topic
    )
    support.insert_agents(cloud.engine, [row])
    return row['id']


def add_balancer_agent(cloud, host):
    agent = balancers.StandIn(cloud.engine, host)
    cloud.sql(
        'UPDATE agents SET binary = :binary, topic = :topic, '
        "configurations = '{}' WHERE id = :id",
        binary=KIND.binary,
        topic=KIND.agent_topic,
        id=agent.id,
    )
    return agent


def agents(api, record):
    (host,) = api.cloud.add_hosts(
        {'name': 'compute-1', 'addresses': ['192.0.2.11']}
    )
    record(
        "List MidoNet's agents",
        'GET /agents?binary=midolman&fields=id&fields=host&fields=alive',
    )
    record('Show an agent', f'GET /agents/{host}')
    body = {'agent': {'description': 'Rack 4'}}
    record('Describe an agent', f'PUT /agents/{host}', body)


def memberships(api, record):
    first = api.cloud.agents()[0]['id']
    others = api.cloud.add_hosts(
        *(
            {'name': f'compute-{n}', 'addresses': [f'192.0.2.1{n}']}
            for n in (2, 3)
        )
    )
    path = '/agent_memberships'
    body = {'agent_membership': {'id': first, 'ip_address': '192.0.2.11'}}
    record('Admit a host', f'POST {path}', body)
    api.cloud.wait_for(first)
    record('Show its membership a moment later', f'GET {path}/{first}')
    record('List memberships', f'GET {path}?status=ACTIVE')
    findings = f'/agent_findings?agent_id={others[0]}'
    support.eventually(
        lambda: api.cloud.call('GET', findings)['agent_findings'], 120
    )
    record("List the audit's findings", f'GET {findings}')
    items = [
        {'id': host, 'ip_address': f'192.0.2.1{n}'}
        for n, host in enumerate(others, 2)
    ]
    record('Admit several hosts', f'POST {path}', {'agent_memberships': items})
    record('Remove a host', f'DELETE {path}/{first}')


def hosts(api, record):
    cloud = api.cloud
    (host,) = cloud.add_hosts({'name': 'edge-12', 'addresses': ['192.0.2.40']})
    cloud.admit(host, '192.0.2.40')
    cloud.wait_for(host)
    cloud.midonet.update_host(host, alive=False)
    support.eventually(lambda: cloud.hosts(address='192.0.2.40', state='down'))
    record('Search the hosts', 'GET /midonet_hosts?name=edge-1&state=down')
    other = cloud.hosts(membership='ACTIVE', state='up')[0]['id']
    record('Show a host', f'GET /midonet_hosts/{other}')
    record('See how current the hosts are', 'GET /midonet_cluster')


def scheduling(api, record):
    cloud = api.cloud
    dhcp = add_agent(
        cloud, 'node1', 'DHCP agent', 'neutron-dhcp-agent', 'dhcp_agent'
    )
    l3 = add_agent(cloud, 'node1', 'L3 agent', 'neutron-l3-agent', 'l3_agent')
    for noun, kind, agent in ('network', 'dhcp', dhcp), ('router', 'l3', l3):
        made = api.create(f'/{noun}s', name='web')['id']
        hosted = f'/agents/{agent}/{kind}-{noun}s'
        body = {f'{noun}_id': made}
        record(f'Schedule a {noun}', f'POST {hosted}', body)
        record(f"List an agent's {noun}s", f'GET {hosted}')
        record(f"List a {noun}'s agents", f'GET /{noun}s/{made}/{kind}-agents')
        record(f'Take a {noun} off an agent', f'DELETE {hosted}/{made}')

    agent = add_balancer_agent(cloud, 'node2')
    pool = api.pool(api.network('10.0.0.0/24')[1][0], name='web')['id']
    agent.apply()
    path = f'/agents/{agent.id}'
    record("List an agent's pools", f'GET {path}/loadbalancer-pools')
    record("Show a pool's agent", f'GET /lb/pools/{pool}/loadbalancer-agent')
    record("List an agent's devices", f'GET {path}/devices')
    record('Show a device', f'GET {path}/devices/haproxy')
    body = {'device': {'admin_state_up': False}}
    record('Disable a device', f'PUT {path}/devices/haproxy', body)
    api.delete_balancers()


def drain(api, record):
    old, _ = (
        add_agent(api.cloud, host, 'L3 agent', 'neutron-l3-agent', 'l3_agent')
        for host in ('node3', 'node4')
    )
    body = {'router_id': api.create('/routers')['id']}
    api.cloud.call('POST', f'/agents/{old}/l3-routers', body)
    path = f'/agents/{old}/drain'
    record('Plan a drain', f'POST {path}', {'drain': {'dry_run': True}})
    record('Start it', f'POST {path}', {'drain': {'max_parallel': 4}})
    support.eventually(lambda: api.cloud.call('GET', path)['drain']['moved'])
    record('Show its progress', f'GET {path}')
    record('List all drains', 'GET /agent_drains')
    record('Let the agent take work again', f'DELETE {path}')
    (new,) = api.cloud.agents(host='node4', agent_type='L3 agent')
    for name in 'edge', 'lab':
        body = {'router_id': api.create('/routers', name=name)['id']}
        api.cloud.call('POST', f'/agents/{new["id"]}/l3-routers', body)
    options = {'dry_run': True, 'host': 'node3'}
    record('Plan a rebalance', 'POST /agent_rebalance', {'rebalance': options})
    api.cloud.call('POST', '/agent_rebalance', {'rebalance': {}})
    record('Show the latest rebalance', 'GET /agent_rebalance')
    record('Cancel a rebalance', 'DELETE /agent_rebalance')


def loadbalancers(api, record):
    agent = add_balancer_agent(api.cloud, 'node5')
    subnet = api.network('10.0.1.0/24')[1][0]
    http = {'subnet_id': subnet, 'protocol': 'HTTP'}
    pool = record.resource(
        balancers.POOLS,
        'pool',
        {'name': 'web', 'lb_method': 'ROUND_ROBIN', **http},
        {'lb_method': 'LEAST_CONNECTIONS'},
    )
    member = record.resource(
        balancers.MEMBERS,
        'member',
        {'pool_id': pool, 'address': '10.0.1.20', 'protocol_port': 8080},
        {'weight': 2},
    )
    vip = record.resource(
        balancers.VIPS,
        'vip',
        {'pool_id': pool, 'protocol_port': 80, **http},
        {'session_persistence': {'type': 'HTTP_COOKIE'}},
    )
    monitor = record.resource(
        balancers.MONITORS,
        'health_monitor',
        {'type': 'HTTP', 'delay': 5, 'timeout': 3, 'max_retries': 2},
        {'url_path': '/health'},
    )
    path = f'{balancers.POOLS}/{pool}'
    links = f'{path}/health_monitors'
    body = {'health_monitor': {'id': monitor}}
    record('Add a health monitor to a pool', f'POST {links}', body)
    agent.apply()
    record("Show a pool's statistics", f'GET {path}/stats')
    record('Take a health monitor off a pool', f'DELETE {links}/{monitor}')
    record('Delete a health monitor', f'DELETE {balancers.MONITORS}/{monitor}')
    record('Delete a VIP', f'DELETE {balancers.VIPS}/{vip}')
    record('Delete a member', f'DELETE {balancers.MEMBERS}/{member}')
    record('Delete a pool', f'DELETE {path}')


def firewall(api, record):
    rule = record.resource(
        firewalls.RULES,
        'firewall_rule',
        {'action': 'allow', 'protocol': 'tcp', 'destination_port': '80'},
        {'name': 'http'},
    )
    policy = record.resource(
        firewalls.POLICIES, 'firewall_policy', {}, {'name': 'web'}
    )
    path, body = f'{firewalls.POLICIES}/{policy}', {'firewall_rule_id': rule}
    record('Put a rule in a policy', f'PUT {path}/insert_rule', body)
    record(
        "List a policy's rules",
        f'GET {firewalls.RULES}?firewall_policy_id={policy}&fields=name',
    )
    router = firewalls.Router(api, name='edge')
    group = record.resource(
        firewalls.GROUPS,
        'firewall_group',
        {'ports': [router.port], 'ingress_firewall_policy_id': policy},
        {'name': 'web'},
    )
    firewall_diagnostics(api, record, router, group, policy)
    record('Take a rule out of a policy', f'PUT {path}/remove_rule', body)
    api.update(firewalls.GROUPS, group, ports=[])
    record(
        'Delete a firewall group, once it has no ports',
        f'DELETE {firewalls.GROUPS}/{group}',
    )
    record('Delete a firewall policy', f'DELETE {path}')
    record('Delete a firewall rule', f'DELETE {firewalls.RULES}/{rule}')


def firewall_diagnostics(api, record, router, group, policy):
    path = f'{firewalls.GROUPS}/{group}'
    (rule,) = api.rules_of(policy)
    api.attach(router.id, api.network('10.0.2.0/24')[1][0])
    router.bind('network1')
    record(
        "Switch a group's log on",
        f'PUT {path}/log',
        {'log': {'enabled': True, 'rate_limit': 20}},
    )
    router.report('network1', router.pull())
    denied = resources.DeniedConnection(
        time='2026-12-01T09:30:00Z',
        action='deny',
        firewall_group_id=group,
        firewall_rule_id=None,
        direction='ingress',
        router_id=router.id,
        protocol='tcp',
        source='10.0.2.5',
        source_port=41022,
        destination='10.0.0.5',
        destination_port=22,
    )
    counts = {rule: [12, 720], 'default': [3, 180]}
    router.report_activity('network1', group, [denied], **counts)
    record('Read the log', f'GET {path}/log')
    record("Read a group's counters", f'GET {path}/counters')
    record(
        'Trace a connection',
        f'GET {firewalls.TRACE}?source=10.0.2.5&destination=10.0.0.5'
        '&protocol=tcp&destination_port=80',
    )
    api.insert(policy, api.rule('deny tcp 80 name=late'), insert_after=rule)
    record('Check a policy', f'GET {firewalls.POLICIES}/{policy}/check')
    api.cloud.sql('DELETE FROM routerl3agentbindings')
    api.cloud.sql("DELETE FROM agents WHERE host = 'network1'")


def objects(api, record):
    host = api.host('compute-1')['host']
    network, _ = api.network('10.0.0.0/24', name='blue')
    api.wait_for_port(api.port(network, host, name='web'))
    record("List a host's ports", f'GET {overlays.OBJECTS}?host={host}')
    api.cloud.sandbox.stop('midonet')
    api.update('/networks', network, name='red')
    api.wait_for_object(network, status_description='cannot deliver')
    record(
        'Show a network that was changed while the cluster is down',
        f'GET {overlays.OBJECTS}/{network}',
    )


def record_pages(*pages, **options):
    with (
        tempfile.TemporaryDirectory() as directory,
        clouds.running(pathlib.Path(directory), **options) as cloud,
    ):
        for page in pages:
            record = Recorder(cloud)
            page(overlays.Api(cloud), record)
            text = '\n'.join(record.parts)
            (FOLDER / f'{page.__name__}.inc').write_text(text)


def main():
    record_pages(
        agents, memberships, hosts, firewall, scheduling, drain, loadbalancers
    )
    record_pages(objects, overlay=True)


if __name__ == '__main__':
    main()
