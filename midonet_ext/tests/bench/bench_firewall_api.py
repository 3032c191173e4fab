# SPDX-License-Identifier: Apache-2.0
"""The firewall's API among many rules."""

from concurrent import futures
import functools
import itertools
import statistics
import time

import pytest
import sqlalchemy as sa

from midonet_ext.services.firewall.server import revisions
from midonet_ext.services.firewall.server import store
from midonet_ext.tests import clouds
from midonet_ext.tests import firewalls
from midonet_ext.tests import support
from midonet_ext.tests.bench import measuring
from midonet_ext.tests.firewalls import POLICIES
from midonet_ext.tests.firewalls import RULES
from midonet_ext.tests.fullstack import networks

pytestmark = pytest.mark.timeout(1800)


@pytest.fixture
def api(tmp_path):
    with clouds.running(
        tmp_path,
        database='mariadb',
        api_workers=2,
        sync_workers=0,
        settings=dict(networks.UNLIMITED),
    ) as cloud:
        yield firewalls.Api(cloud)


def add_rules(api, count):
    """Store the admin's rules directly, which takes seconds, not minutes."""
    ((highest,),) = api.cloud.sql('SELECT MAX(id) FROM standardattributes')
    attribute_ids = itertools.count((highest or 0) + 1)
    rules = [
        {
            'id': support.new_id(),
            'standard_attr_id': next(attribute_ids),
            'project_id': 'admin',
            'name': '',
            'shared': False,
            'ip_version': 4,
            'action': 'deny',
            'enabled': True,
        }
        for _ in range(count)
    ]
    attributes = [
        {
            'id': rule['standard_attr_id'],
            'resource_type': store.Rule.__tablename__,
            'revision_number': 0,
        }
        for rule in rules
    ]
    with api.cloud.engine.begin() as connection:
        connection.execute(sa.insert(revisions.Attributes), attributes)
        connection.execute(sa.insert(store.Rule), rules)
    return [rule['id'] for rule in rules]


def test_the_size_of_a_policy(api, figures):
    rules = add_rules(api, 50_000)
    too_many = {'firewall_rules': [*rules, support.new_id()]}

    def refuse():
        assert api.request('POST', POLICIES, too_many).status_code == 400

    contenders = {
        f'create a policy of {size} rules': functools.partial(
            api.create, POLICIES, firewall_rules=rules[:size]
        )
        for size in (10_000, 50_000)
    }
    took = measuring.medians({**contenders, 'refuse 50001': refuse}, 3)
    for name, seconds in took.items():
        figures.add(name, seconds, 's')
    small, large, refusal = took.values()
    figures.add('50000 / 10000', large / small, at_most=7.5)
    figures.add('refusal / 50000', refusal / large, at_most=0.2)


def test_a_page_of_rules(api, figures):
    def pages(rules):
        policy = api.create(POLICIES, firewall_rules=rules)['id']
        page = functools.partial(api.cloud.call, 'GET', RULES, limit=10)
        of_policy = functools.partial(page, firewall_policy_id=policy)
        return measuring.medians({'all': page, "a policy's": of_policy}, 31)

    rules = add_rules(api, 100)
    few = pages(rules)
    many = pages(rules + add_rules(api, 9900))
    for name in few:
        figures.add(f'10 of {name} 100 rules', 1000 * few[name], 'ms')
        figures.add(f'10 of {name} 10000 rules', 1000 * many[name], 'ms')
        figures.add('10000 / 100', many[name] / few[name], at_most=1.5)


def test_an_edit_beside_a_large_one(api, figures):
    rules = add_rules(api, 50_000)
    rule = api.create(RULES, project_id='other', protocol='tcp')['id']
    api.create(POLICIES, project_id='other', firewall_rules=[rule])
    ports = itertools.count(1)

    def edit():
        started_at = time.perf_counter()
        api.update(RULES, rule, destination_port=next(ports))
        return time.perf_counter() - started_at

    alone = statistics.median(edit() for _ in range(21))
    beside = []
    with futures.ThreadPoolExecutor() as pool:
        started_at = time.perf_counter()
        large = pool.submit(api.create, POLICIES, firewall_rules=rules)
        while not large.done():
            beside.append(edit())
        took = time.perf_counter() - started_at
    assert large.result()['firewall_rules'] == rules
    figures.add('one rule, alone', 1000 * alone, 'ms')
    figures.add('beside 50000: median', 1000 * statistics.median(beside), 'ms')
    figures.add('beside 50000: longest', 1000 * max(beside), 'ms')
    figures.add('longest / the large edit', max(beside) / took, at_most=0.3)
