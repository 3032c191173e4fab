# SPDX-License-Identifier: Apache-2.0
"""How an agent is chosen for a router or a network."""

import types

import pytest

from midonet_ext.moves import workload
from midonet_ext.scheduler import selection
from midonet_ext.tests import support


class Routers(workload.NeutronWorkload):
    """The agents are in a real table, and the bindings are attributes."""

    agent_type = 'L3 agent'
    requirements = arrive = why_not_ready = leave = None

    def __init__(self, engine):
        self.engine, self.agents = engine, []
        self.hosting, self.counts = set(), {}

    def add(self, host, zone=None, count=0, has_copy=False, **columns):
        row = support.agent_row(
            host, id=host, availability_zone=zone, **columns
        )
        support.insert_agents(self.engine, [row])
        self.agents.append(types.SimpleNamespace(**row))
        self.counts[host] = count
        if has_copy:
            self.hosting.add(host)

    def choose(self, plan=None, zones=(), **filters):
        """The first agent is the source."""
        plan = workload.Planned() if plan is None else plan
        source = self.agents[0]
        return self._choose_agent(None, 'r', source, plan, zones, filters)

    def _hosting_agent_ids(self, context, resource_id):
        return self.hosting

    def _count_by_agent(self, context):
        return self.counts


@pytest.fixture
def routers(either_engine, monkeypatch):
    def read(context, query):
        with either_engine.connect() as connection:
            return connection.execute(query).all()

    routers = Routers(either_engine)
    monkeypatch.setattr(workload, 'read', read)
    monkeypatch.setattr(
        workload.Agent, 'get_objects', lambda *_, **__: routers.agents
    )
    return routers


@pytest.mark.parametrize('zone', ['east', None])
def test_each_new_agent_wins_by_the_next_criterion(routers, zone):
    routers.add('source', zone)
    for host, properties in {
        'has-copy': {'zone': zone, 'has_copy': True},
        'far': {'zone': 'EAST'},
        'loaded': {'zone': zone, 'count': 3},
        'm': {'zone': zone, 'count': 2},
        # Hosts sort by code point, whatever the database's collation.
        'Z': {'zone': zone, 'count': 2},
    }.items():
        routers.add(host, **properties)
        assert routers.choose() == host


def test_a_plan_counts_its_own_choices(routers):
    routers.add('source')
    routers.add('a', count=2)
    routers.add('b')
    plan = workload.Planned()
    assert [routers.choose(plan) for _ in range(4)] == ['b', 'b', 'a', 'b']


def test_the_first_filter_that_applies_is_the_reason(routers):
    routers.add('source', 'east')
    with pytest.raises(selection.NothingFits, match=r'^there is none$'):
        routers.choose()
    routers.add('a', 'east')
    routers.add('B', 'west', alive=False)
    routers.add('c', 'EAST')
    routers.add('D')
    routers.add('e', 'east', admin_state_up=False)
    routers.add('f', 'east')
    filters = {
        'cut off': lambda agent: agent.host == 'a',
        'unsuited': lambda agent: agent.host != 'g',
    }
    with pytest.raises(selection.NothingFits) as caught:
        routers.choose(zones=['east'], **filters)
    assert str(caught.value).split('; ') == [
        'dead: B',
        'in another availability zone: D, c',
        'cut off: a',
        'disabled: e',
        'unsuited: f',
    ]
    routers.add('g', 'east', count=9)
    assert routers.choose(zones=['east'], **filters) == 'g'
