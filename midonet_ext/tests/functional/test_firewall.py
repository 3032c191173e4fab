# SPDX-License-Identifier: Apache-2.0
"""The firewall's API. The test plays the agents' part."""

from concurrent import futures
import datetime
import types

import pytest

from midonet_ext.services.firewall.server import upgrade
from midonet_ext.tests import clouds
from midonet_ext.tests import support
from midonet_ext.tests.firewalls import GROUPS
from midonet_ext.tests.firewalls import POLICIES
from midonet_ext.tests.firewalls import RULES
from midonet_ext.tests.firewalls import Router


@pytest.fixture
def router(api):
    return Router(api)


def test_a_group_is_active_once_every_host_has_its_revision(api, router):
    policy = api.policy()
    group = api.group([router.port], policy)
    assert api.status(group) == ('INACTIVE', 'No L3 agent runs its routers.')
    router.bind('node1')
    router.bind('node2')
    first = router.pull()
    assert api.status(group)[0] == 'PENDING_CREATE'
    assert router.report('node1', first) == []
    assert api.status(group)[0] == 'PENDING_CREATE'
    assert 'node2' in api.status(group)[1]
    router.report('node2', first)
    assert api.status(group) == ('ACTIVE', None)
    active = api.cloud.call('GET', GROUPS, status='ACTIVE', fields='id')
    assert active == {'firewall_groups': [{'id': group}]}

    api.insert(policy, api.rule('allow'))
    second = router.pull()
    for host in 'node1', 'node2':
        assert router.report(host, first) == [router.id]
        assert api.status(group)[0] == 'PENDING_UPDATE'
        router.report(host, second)
    router.report('node1', first, error='late')
    assert api.status(group) == ('ACTIVE', None)

    router.report('node1', second, error='nft failed: \U0001f525' + 'x' * 999)
    assert api.status(group)[0] == 'ERROR'
    assert 'node1' in api.status(group)[1]
    assert 'nft failed' in api.status(group)[1]


def test_a_group_is_pending_create_only_until_it_is_first_in_force(api):
    first, second, later = Router(api), Router(api), Router(api)
    first.bind('node1')
    second.bind('node2')
    group = api.group([first.port, second.port])
    first.report('node1', first.pull())
    assert api.update(GROUPS, group, name='a')['status'] == 'PENDING_CREATE'
    first.report('node1', first.pull())
    second.report('node2', second.pull(), error='nft failed')
    assert api.status(group)[0] == 'ERROR'
    assert api.update(GROUPS, group, name='b')['status'] == 'PENDING_CREATE'
    first.report('node1', first.pull())
    second.report('node2', second.pull())
    assert api.status(group)[0] == 'ACTIVE'

    # No node that it now needs has ever heard of it.
    later.bind('node3')
    moved = api.update(GROUPS, group, ports=[later.port])
    assert moved['status'] == 'PENDING_UPDATE'


def test_a_group_from_the_first_release_is_applied_again(api, router):
    """Its nodes may hold rules that were sent wrongly."""
    group = api.group([router.port])
    router.bind('node1')
    legacy = 'midonet_firewall_revisions'
    api.cloud.sql(f'INSERT INTO {legacy} VALUES (:group, 7)', group=group)
    held = [types.SimpleNamespace(id=group, revision=7)]
    assert router.report('node1', held) == [router.id]
    assert api.status(group)[0] == 'PENDING_UPDATE'
    current = router.pull()
    assert router.report('node1', current) == []
    assert api.status(group)[0] == 'ACTIVE'

    # A server that is not yet upgraded sends its rules again, and edits it.
    router.report('node1', held)
    assert api.status(group)[0] == 'PENDING_UPDATE'
    api.cloud.sql(f'UPDATE {legacy} SET revision = 8')
    assert router.report('node1', current) == [router.id]


@pytest.mark.parametrize(
    ('agent', 'expected', 'reason'),
    [
        ({'extensions': []}, 'ERROR', 'lacks the firewall extension'),
        (
            {'heartbeat_timestamp': datetime.datetime(2020, 1, 1)},
            'ERROR',
            'is dead',
        ),
        ({'admin_state_up': False}, 'INACTIVE', 'No L3 agent'),
    ],
)
def test_a_group_that_will_not_be_applied_settles(
    api, router, agent, expected, reason
):
    group = api.group([router.port])
    router.bind('node1', **agent)
    assert reason in api.settle(group, expected)


def test_every_edit_gives_a_new_revision_while_pending(api, router):
    policy = api.policy('allow tcp 80')
    (rule,) = api.rules_of(policy)
    other = api.rule('deny udp 1:65535 source_ip_address=10.0.0.0/8')
    group = api.group([router.port], egress=policy)
    router.bind('node1')
    web, rest = 'allow 4 tcp * * * 81:81', 'deny 4 udp 10.0.0.0/8 * * 1:65535'
    revisions = [router.pull()[0].revision]
    for edit, lines in [
        (lambda: api.update(RULES, rule, destination_port=81), [web]),
        (lambda: api.insert(policy, other), [rest, web]),
        (
            lambda: api.update(POLICIES, policy, firewall_rules=[rule, other]),
            [web, rest],
        ),
        (lambda: api.update(RULES, rule, enabled=False), [rest]),
        (lambda: api.update(GROUPS, group, admin_state_up=False), []),
        (lambda: api.update(GROUPS, group, admin_state_up=True), [rest]),
        (lambda: api.remove(policy, other), []),
    ]:
        edit()
        (pulled,) = router.pull()
        assert (pulled.egress, pulled.ingress) == (lines, [])
        assert pulled.revision > revisions[-1]
        revisions.append(pulled.revision)
    assert api.update(GROUPS, group, ports=[])['status'] == 'INACTIVE'
    api.cloud.call('DELETE', f'{GROUPS}/{group}')
    assert router.pull() == []


def test_a_shared_policy_moves_other_projects_groups(api, router):
    rule = api.create(RULES, shared=True)['id']
    policy = api.create(POLICIES, shared=True, firewall_rules=[rule])['id']
    group = api.create(
        GROUPS,
        project_id='p',
        ports=[router.port],
        ingress_firewall_policy_id=policy,
    )
    (before,) = router.pull()
    api.update(RULES, rule, action='allow')
    assert router.pull()[0].revision > before.revision
    path = f'{GROUPS}/{group["id"]}'
    shown = api.cloud.request('GET', path, headers=clouds.MEMBER).json()
    assert 'status_description' not in shown['firewall_group']


def test_a_member_cannot_reach_another_projects_firewall(api, router):
    policy, rule = api.policy('deny'), api.rule('allow')
    group = api.group([router.port], policy)
    (before,) = router.pull()
    member = {'headers': clouds.MEMBER}
    move = {'firewall_rule_id': rule}
    for response in [
        api.cloud.request('GET', f'{POLICIES}/{policy}', **member),
        api.cloud.request(
            'PUT', f'{POLICIES}/{policy}/insert_rule', move, **member
        ),
        api.request('PUT', f'{GROUPS}/{group}', {'ports': []}, **member),
        api.request('POST', GROUPS, {'ports': [router.port]}, **member),
    ]:
        assert response.status_code == 404, response.text
    assert router.pull()[0].revision == before.revision


def test_an_unshared_rule_keeps_its_policy_unshared(api):
    path = f'{POLICIES}/{api.policy("deny")}'
    assert api.request('PUT', path, {'shared': True}).status_code == 409


def positions(api, policy):
    return api.cloud.sql(
        'SELECT position, firewall_rule_id '
        'FROM firewall_policy_rule_associations_v2 '
        'WHERE firewall_policy_id = :policy ORDER BY position',
        policy=policy,
    )


def test_rules_keep_their_order(api):
    policy = api.policy('allow tcp 80', 'deny')
    a, b = api.rules_of(policy)
    c, d = api.rule('allow'), api.rule('reject')
    api.update(POLICIES, policy, firewall_rules=[b, a], audited=True)
    assert positions(api, policy) == [(1, b), (2, a)]

    (foreign,) = api.rules_of(api.policy('deny'))
    path = f'{POLICIES}/{policy}/insert_rule'
    body = {'firewall_rule_id': c, 'insert_after': foreign}
    assert api.cloud.request('PUT', path, body).status_code == 400
    assert positions(api, policy) == [(1, b), (2, a)]

    reply = api.insert(policy, c, insert_after=b)
    assert (reply['firewall_rules'], reply['audited']) == ([b, c, a], False)
    api.insert(policy, d, insert_before=a)
    assert api.remove(policy, b)['firewall_rules'] == [c, d, a]
    assert positions(api, policy) == [(1, c), (2, d), (3, a)]


def test_concurrent_edits_all_succeed(api, router):
    policy = api.policy()
    api.group([router.port], policy)
    rules = [api.rule(f'allow tcp {port}') for port in range(1, 11)]
    with futures.ThreadPoolExecutor(10) as pool:
        list(pool.map(lambda rule: api.insert(policy, rule), rules))
    numbers, ids = zip(*positions(api, policy), strict=True)
    assert (numbers, set(ids)) == (tuple(range(1, 11)), set(rules))


def test_a_rule_keeps_its_ip_version(api):
    rule = api.rule('allow icmp ip_version=6 source_ip_address=fd00::1')
    updated = api.update(RULES, rule, source_ip_address='fd00::/64')
    assert updated['ip_version'] == 6
    body = {'source_ip_address': '10.0.0.1'}
    assert api.request('PUT', f'{RULES}/{rule}', body).status_code == 400


def test_what_cannot_be_enforced_gets_400(api, router):
    def port(**body):
        return api.create('/ports', network_id=router.network, **body)['id']

    rule, group = api.rule('allow tcp 80'), api.group([])
    before = api.show(RULES, rule)
    for body in [
        {'destination_port': '10000:1024'},
        {'source_port': '80:'},
        {'protocol': 'icmp', 'destination_port': 80},
        {'protocol': 'gre'},
        {'protocol': 'ipv6-icmp', 'destination_port': None},
        {'source_ip_address': '10.0.0.1 accept'},
        {'source_ip_address': 'fe80::1%eth0', 'ip_version': 6},
        {'source_ip_address': ''},
        {
            'source_ip_address': f'{"0000:" * 6}100.100.100.100/128',
            'ip_version': 6,
        },
        {'source_ip_address': 5},
        {'action': None},
        {'description': '\U0001f525'},
    ]:
        body = {'protocol': 'tcp', **body}
        for method, path in ('POST', RULES), ('PUT', f'{RULES}/{rule}'):
            response = api.request(method, path, body)
            assert response.status_code == 400, (body, response.text)
    assert api.show(RULES, rule) == before

    for port_id in [
        port(),
        port(device_owner='compute:nova', device_id='vm'),
        port(device_owner='network:router_interface', device_id=router.id),
        Router(api, distributed=True).port,
    ]:
        for method, path in ('POST', GROUPS), ('PUT', f'{GROUPS}/{group}'):
            response = api.request(method, path, {'ports': [port_id]})
            assert response.status_code == 400, response.text
            assert port_id in response.text


def test_a_project_that_cannot_exist_has_nothing(api):
    for path in GROUPS, POLICIES, RULES:
        for project in '\U0001f525', 'x' * 256:
            (found,) = api.cloud.call('GET', path, project_id=project).values()
            assert found == []


def test_a_malformed_move_gets_a_4xx(api):
    policy, rule = api.policy(), api.rule('allow')
    for action in 'insert_rule', 'remove_rule':
        for body in [
            None,
            {},
            {'firewall_rule_id': None},
            {'firewall_rule_id': [rule]},
            {'firewall_rule_id': support.new_id()},
            {'firewall_rule_id': rule, 'insert_before': {'a': 1}},
            {'firewall_rule_id': rule, 'insert_before': 'x'},
        ]:
            path = f'{POLICIES}/{policy}/{action}'
            response = api.cloud.request('PUT', path, body)
            assert response.status_code in (400, 404), (body, response.text)
    assert api.rules_of(policy) == []


def test_a_guarded_port_and_router_stay_guarded(api, router):
    group = api.group([router.port])
    second = api.request('POST', GROUPS, {'ports': [router.port]})
    assert second.status_code == 409
    api.update('/routers', router.id, admin_state_up=False)
    response = api.request(
        'PUT', f'/routers/{router.id}', {'distributed': True}
    )
    assert response.status_code == 400
    assert group in response.text
    assert not api.show('/routers', router.id)['distributed']


@pytest.mark.parametrize(
    ('sent', 'shown', 'enforced'),
    [
        ('0', None, '*'),
        (0, None, '*'),
        ('0:0', None, '*'),
        ('0:80', '0:80', '0:80'),
        ('0:65535', '0:65535', '0:65535'),
    ],
)
def test_port_zero_is_accepted(api, router, sent, shown, enforced):
    ports = {'source_port': sent, 'destination_port': sent}
    created = api.create(RULES, protocol='tcp', **ports)
    updated = api.update(RULES, api.rule('deny tcp 22'), **ports)
    ids = [created['id'], updated['id']]
    listed = api.cloud.call('GET', RULES, id=ids)['firewall_rules']
    for rule in created, updated, api.show(RULES, ids[0]), *listed:
        assert [rule[field] for field in ports] == [shown, shown]
    api.group([router.port], api.create(POLICIES, firewall_rules=ids)['id'])
    line = f'deny 4 tcp * * {enforced} {enforced}'
    assert router.pull()[0].ingress == [line, line]


def test_a_networks_owner_cannot_guard_another_projects_router(api):
    cloud, member = api.cloud, {'headers': clouds.MEMBER}
    _, subnets = api.network(
        '10.0.0.0/24', '10.0.1.0/24', project_id='p', shared=True
    )
    own, foreign = (
        api.attach(api.create('/routers', project_id=project)['id'], subnet)
        for project, subnet in zip('pq', subnets, strict=True)
    )
    assert cloud.request('GET', f'/ports/{foreign}', **member).ok
    group = api.create(GROUPS, project_id='p')['id']
    path = f'{GROUPS}/{group}'
    for method, url in ('POST', GROUPS), ('PUT', path):
        response = api.request(method, url, {'ports': [foreign]}, **member)
        assert response.status_code == 409
        assert foreign in response.text

    # A group that has such a port can still be edited, emptied and deleted.
    api.update(GROUPS, group, ports=[foreign])
    with cloud.engine.connect() as connection:
        assert group in upgrade.groups_on_other_projects_routers(connection)
    for ports in [own, foreign], [own]:
        assert api.request('PUT', path, {'ports': ports}, **member).ok
    with cloud.engine.connect() as connection:
        assert group not in upgrade.groups_on_other_projects_routers(
            connection
        )
    assert api.request('PUT', path, {'ports': []}, **member).ok
    assert cloud.request('DELETE', path, **member).ok


def test_a_members_list_creates_nothing_in_another_project(api):
    project = support.new_id()
    for path in GROUPS, POLICIES, RULES:
        api.cloud.call('GET', path, project_id=project, headers=clouds.MEMBER)
    assert not api.cloud.sql(
        'SELECT id FROM firewall_groups_v2 WHERE project_id = :p', p=project
    )


def test_a_policy_that_another_project_uses_stays(api):
    policy = api.create(POLICIES, project_id='p', shared=True)['id']
    api.group([], policy)
    path = f'{POLICIES}/{policy}'
    refusal = api.cloud.request('DELETE', path, headers=clouds.MEMBER)
    assert refusal.status_code == 409
    assert api.request('PUT', path, {'shared': False}).status_code == 409


def test_a_replys_revision_number_serves_the_next_edit(api):
    rule, policy, group = api.rule('deny'), api.policy(), api.group([])
    move = {'firewall_rule_id': rule}
    for path, action, body in [
        (f'{RULES}/{rule}', '', {'firewall_rule': {'name': 'a'}}),
        (f'{GROUPS}/{group}', '', {'firewall_group': {'ports': []}}),
        (f'{POLICIES}/{policy}', '', {'firewall_policy': {'name': 'a'}}),
        (f'{POLICIES}/{policy}', '/insert_rule', move),
        (f'{POLICIES}/{policy}', '/remove_rule', move),
    ]:
        (before,) = api.cloud.call('GET', path).values()
        headers = {'If-Match': f'revision_number={before["revision_number"]}'}
        reply = api.cloud.call('PUT', path + action, body, headers=headers)
        (replied,) = [reply] if action else reply.values()
        (after,) = api.cloud.call('GET', path).values()
        assert replied['revision_number'] == after['revision_number']
        assert after['revision_number'] == before['revision_number'] + 1
        if not action:
            again = api.cloud.request('PUT', path, body, headers=headers)
            assert again.status_code == 412


def test_another_projects_policy_does_not_hold_up_a_shared_rule(api):
    rule = api.create(RULES, project_id='p', shared=True)['id']
    policy = api.create(POLICIES, firewall_rules=[rule], audited=True)['id']
    body, member = {'action': 'allow'}, {'headers': clouds.MEMBER}
    assert api.request('PUT', f'{RULES}/{rule}', body, **member).ok
    assert not api.show(POLICIES, policy)['audited']


def test_joining_a_policy_leaves_a_rules_revision_number(api):
    rule = api.create(RULES)
    api.create(POLICIES, firewall_rules=[rule['id']])
    api.insert(api.policy(), rule['id'])
    shown = api.show(RULES, rule['id'])
    assert shown['revision_number'] == rule['revision_number']
