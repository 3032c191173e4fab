# SPDX-License-Identifier: Apache-2.0
"""The firewall's lists, limits and concurrent edits."""

from concurrent import futures
import contextlib
import random

import pytest
import sqlalchemy as sa

from midonet_ext.tests import clouds
from midonet_ext.tests import support
from midonet_ext.tests.firewalls import GROUPS
from midonet_ext.tests.firewalls import POLICIES
from midonet_ext.tests.firewalls import RULES
from midonet_ext.tests.firewalls import Router

on_mariadb = pytest.mark.parametrize('cloud', ['mariadb'], indirect=True)


def ids(api, path, **query):
    reply = api.cloud.call('GET', path, **query)
    return [each['id'] for each in reply[path.rpartition('/')[2]]]


def test_a_policys_rules_can_be_listed(api):
    policy, other = api.policy('allow', 'deny', 'reject'), api.policy('deny')
    rules = sorted(api.rules_of(policy))
    api.insert(other, rules[0])
    assert ids(api, RULES, firewall_policy_id=policy) == rules
    assert len(ids(api, RULES, firewall_policy_id=[policy, other])) == 4
    page = {'firewall_policy_id': policy, 'limit': 2}
    assert ids(api, RULES, **page) == rules[:2]
    assert ids(api, RULES, **page, marker=rules[1]) == rules[2:]
    assert ids(api, RULES, **page, page_reverse=True) == rules[1:]
    backwards = {'marker': rules[2], 'page_reverse': True}
    assert ids(api, RULES, **page, **backwards) == rules[:2]
    narrowed = {'firewall_policy_id': other, 'id': rules}
    (listed,) = api.cloud.call('GET', RULES, **narrowed)['firewall_rules']
    assert listed == api.show(RULES, rules[0])
    assert listed['firewall_policy_id'] == sorted([policy, other])
    for unknown in support.new_id(), 'x', '\U0001f525':
        assert ids(api, RULES, firewall_policy_id=unknown) == []
    assert ids(api, RULES, id=rules, ip_version=[4, 10**30]) == rules
    assert ids(api, POLICIES, firewall_rules=rules[1]) == [policy]


def test_a_shared_rule_tells_nothing_of_hidden_policies(api):
    rule = api.create(RULES, shared=True)['id']
    policy = api.create(POLICIES, firewall_rules=[rule])['id']
    member = {'headers': clouds.MEMBER}
    assert ids(api, RULES, firewall_policy_id=policy, **member) == []
    shown = api.cloud.call('GET', f'{RULES}/{rule}', **member)
    assert shown['firewall_rule']['firewall_policy_id'] is None


@pytest.mark.parametrize('path', [GROUPS, POLICIES, RULES])
def test_pages_hold_each_resource_once(api, path):
    name = support.new_id()
    made = sorted(api.create(path, name=name)['id'] for _ in range(3))

    def page(**query):
        return ids(api, path, name=name, **query)

    assert page(limit=2) + page(limit=2, marker=made[1]) == made
    assert page(limit=2, page_reverse=True) == made[1:]
    assert page(limit=1, marker=made[2], page_reverse=True) == [made[1]]
    assert page(limit=10**30) == page(page_reverse=True) == made
    for unknown in support.new_id(), '\U0001f525':
        assert page(limit=2, marker=unknown) == []


def test_groups_are_paged_after_the_filter_on_status(api):
    name, router = support.new_id(), Router(api)
    made = sorted(api.create(GROUPS, name=name)['id'] for _ in range(4))
    api.update(GROUPS, made[1], ports=[router.port])
    router.bind('node1')
    query = {'name': name, 'status': 'INACTIVE', 'limit': 2}
    assert ids(api, GROUPS, **query) == [made[0], made[2]]
    backwards = {'marker': made[3], 'page_reverse': True}
    assert ids(api, GROUPS, **query, **backwards) == [made[0], made[2]]
    assert ids(api, GROUPS, ports=router.port) == [made[1]]


@pytest.mark.parametrize(
    ('path', 'field', 'most'),
    [(POLICIES, 'firewall_rules', 50_000), (GROUPS, 'ports', 5_000)],
)
def test_a_list_is_measured_before_it_is_read(api, path, field, most):
    made_up = [support.new_id() for _ in range(most)]
    for method, url in (
        ('POST', path),
        # Neutron serves this spelling through another router.
        ('POST', f'{path}/'),
        ('PUT', f'{path}/{api.create(path)["id"]}'),
    ):
        for value, status, cause in [
            (['x'] * (most + 1), 400, f'The limit is {most}'),
            (made_up, 404, 'could not be found'),
            (made_up[:1] * 2, 400, 'Duplicate'),
            ([['x']], 400, 'not a valid UUID'),
            ('x', 400, 'not a list'),
        ]:
            response = api.request(method, url, {field: value})
            assert response.status_code == status
            assert cause in response.text


def test_the_quota_counts_a_projects_own_rules(api):
    project = support.new_id()
    # The default group has four.
    api.cloud.call(
        'PUT', f'/quotas/{project}', {'quota': {'firewall_rule': 5}}
    )
    body = {'project_id': project}
    answers = [api.request('POST', RULES, body).status_code for _ in range(2)]
    assert answers == [201, 409]


@contextlib.contextmanager
def held_up(cloud, row, statement, edit):
    """Lock a row, so that an edit stops at the statement that needs it."""
    with futures.ThreadPoolExecutor() as pool, cloud.engine.begin() as blocker:
        blocker.execute(sa.text(f'SELECT * FROM {row} FOR UPDATE'))
        running = pool.submit(edit)
        support.eventually(
            lambda: cloud.sql(
                'SELECT 1 FROM information_schema.processlist '
                f"WHERE info LIKE '{statement}%'"
            )
        )
        yield running


@on_mariadb
def test_independent_edits_do_not_wait(api):
    router, slow = Router(api), api.policy()
    shared = api.create(RULES, shared=True)['id']
    held, spare = api.rule('deny'), api.rule('allow')
    policies = [api.policy('deny') for _ in range(4)]
    with held_up(
        api.cloud,
        f"firewall_rules_v2 WHERE id = '{held}'",
        'INSERT INTO firewall_policy_rule_associations_v2',
        lambda: api.update(POLICIES, slow, firewall_rules=[shared, held]),
    ) as edit:
        for policy in policies:
            api.insert(policy, spare)
            api.remove(policy, spare)
        api.insert(policies[0], shared)
        api.update(RULES, spare, action='deny')
        api.group([router.port], api.policy('allow'))
        assert not edit.done()
    assert edit.result()['firewall_rules'] == [shared, held]


@on_mariadb
def test_an_edit_does_not_undo_the_end_of_pending_create(api):
    first, second = Router(api), Router(api)
    first.bind('node1')
    group = api.group([first.port])
    applied = first.pull()
    table = 'firewall_group_port_associations_v2'
    with held_up(
        api.cloud,
        f"{table} WHERE port_id = '{first.port}'",
        f'DELETE FROM {table}',
        lambda: api.update(GROUPS, group, ports=[first.port, second.port]),
    ) as edit:
        first.report('node1', applied)
        assert api.status(group)[0] == 'ACTIVE'
    assert edit.result()['status'] == 'PENDING_UPDATE'


@on_mariadb
def test_concurrent_edits_never_share_a_revision(api):
    """Nodes fetch only a new revision, so each must stand for one ruleset."""
    router, rule = Router(api), api.rule('allow tcp 1')
    policies = [api.policy(f'deny udp {port}') for port in (1, 2)]
    group = api.group([router.port], policies[0])
    chance, rounds = random.Random(1), range(2, 22)

    def edit_the_rule():
        for port in rounds:
            api.update(RULES, rule, destination_port=port)

    def edit_a_policy(policy):
        for _ in rounds[::2]:
            api.insert(policy, rule)
            api.remove(policy, rule)
        api.insert(policy, rule)

    def edit_the_group():
        for _ in rounds:
            chosen = chance.choice(policies)
            api.update(GROUPS, group, ingress_firewall_policy_id=chosen)

    seen = {}
    with futures.ThreadPoolExecutor() as pool:
        edits = [pool.submit(edit_the_rule), pool.submit(edit_the_group)]
        edits += [pool.submit(edit_a_policy, policy) for policy in policies]
        is_last_look = False
        while not is_last_look:
            is_last_look = not futures.wait(edits, timeout=0.002).not_done
            (pulled,) = router.pull()
            assert pulled.revision >= max(seen, default=0)
            lines = seen.setdefault(pulled.revision, pulled.ingress)
            assert pulled.ingress == lines
    for edit in edits:
        edit.result()
    assert lines[0] == 'allow 4 tcp * * * 21:21'
