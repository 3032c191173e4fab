# SPDX-License-Identifier: Apache-2.0
import datetime

from hypothesis import given
from hypothesis import settings
from hypothesis import strategies as st
from neutron.db.models import agent as agent_model
import sqlalchemy as sa

from midonet_ext.db.models import inventory as host_models
from midonet_ext.inventory import view
from midonet_ext.tests import support

SORT_KEYS = [
    'admin_state_up',
    'agent_type',
    'alive',
    'binary',
    'created_at',
    'description',
    'heartbeat_timestamp',
    'host',
    'id',
    'started_at',
    'topic',
]
PAST = [datetime.datetime(2020, 1, day) for day in (1, 2)]
FUTURE = datetime.datetime(2999, 1, 1)
NAMES = ['node1', 'Node1', 'node10', 'node2', 'Zed']
TYPES = ['L3 agent', 'Open vSwitch agent', 'bgp agent']

times = st.sampled_from(PAST)
common = {
    'host': st.sampled_from(NAMES),
    'description': st.sampled_from([None, '', 'rack 1', 'Rack 2']),
    'created_at': times,
    'started_at': times,
}
neutron_agents = st.lists(
    st.fixed_dictionaries(
        {
            **common,
            'agent_type': st.sampled_from(TYPES),
            'binary': st.sampled_from(['l3', 'ovs']),
            'topic': st.sampled_from(['N/A', 'l3_agent']),
            'admin_state_up': st.booleans(),
            'heartbeat_timestamp': times | st.just(FUTURE),
            'availability_zone': st.sampled_from([None, 'nova']),
        }
    ),
    max_size=6,
    unique_by=lambda agent: (agent['agent_type'], agent['host'].lower()),
)
midonet_hosts = st.lists(
    st.fixed_dictionaries({**common, 'alive': st.booleans()}), max_size=6
)
FILTER_VALUES = {
    'host': NAMES,
    'agent_type': [*TYPES, 'Midonet agent'],
    'binary': ['l3', 'midolman'],
    'topic': ['N/A', ''],
    'alive': [True, False],
    'admin_state_up': [True, False],
    'description': ['', 'rack 1'],
    'availability_zone': ['nova'],
    'created_at': PAST,
    'started_at': PAST,
    'heartbeat_timestamp': [PAST[0], FUTURE],
}
filter_sets = st.lists(
    st.sampled_from(sorted(FILTER_VALUES)).flatmap(
        lambda key: st.tuples(
            st.just(key),
            st.lists(
                st.sampled_from(FILTER_VALUES[key]), min_size=1, max_size=3
            ),
        )
    ),
    max_size=2,
).map(dict)
sort_orders = st.lists(
    st.tuples(st.sampled_from(SORT_KEYS), st.booleans()), max_size=3
)


def store(engine, agents, hosts):
    """Fill both tables, and return the agents that the API should show."""
    with engine.begin() as connection:
        connection.execute(sa.delete(agent_model.Agent))
        connection.execute(sa.delete(host_models.MirroredHost))
        for host in hosts:
            connection.execute(
                sa.insert(host_models.MirroredHost).values(
                    hostname=host['host'],
                    stale=False,
                    interfaces='[]',
                    interfaces_digest='',
                    **host,
                )
            )
    support.insert_agents(engine, [support.agent_row(**a) for a in agents])
    midonet = {
        'agent_type': 'Midonet agent',
        'binary': 'midolman',
        'admin_state_up': True,
    }
    return [
        *({**a, 'alive': a['heartbeat_timestamp'] == FUTURE} for a in agents),
        *({**host, **midonet} for host in hosts),
    ]


def expected_ids(everyone, filters, sorts, ignore_case):
    def fold(value):
        return (
            value.lower() if ignore_case and isinstance(value, str) else value
        )

    matching = [
        agent
        for agent in everyone
        if all(fold(agent.get(k)) in map(fold, v) for k, v in filters.items())
    ]
    for key, ascending in reversed([*sorts, ('id', True)]):
        matching.sort(
            key=lambda a, k=key: (a.get(k) is not None, fold(a.get(k))),
            reverse=not ascending,
        )
    return [agent['id'] for agent in matching]


@settings(max_examples=250)
@given(
    agents=neutron_agents,
    hosts=midonet_hosts,
    ids=st.permutations(range(12)),
    filters=filter_sets,
    sorts=sort_orders,
    limit=st.integers(1, 4),
    reverse=st.booleans(),
    fields=st.sampled_from([None, ['id']]),
)
def test_any_walk_returns_each_match_once_in_order(
    either_engine, agents, hosts, ids, filters, sorts, limit, reverse, fields
):
    for row, number in zip([*agents, *hosts], ids, strict=False):
        row['id'] = f'{number:08x}-0000-4000-8000-000000000000'
    everyone = store(either_engine, agents, hosts)
    ignore_case = either_engine.dialect.name == 'mysql'
    expected = expected_ids(everyone, filters, sorts, ignore_case)
    query = {key: list(map(str, values)) for key, values in filters.items()}
    if 'admin_state_up' in filters:
        # The one filter that Neutron converts before the plugin sees it.
        query['admin_state_up'] = filters['admin_state_up']

    def fetch(*paging):
        found = view.list_agents(connection, query, fields, sorts, *paging)
        return [agent['id'] for agent in found]

    with either_engine.connect() as connection:
        assert fetch() == expected
        walked, marker = [], None
        while page := fetch(limit, marker, reverse):
            assert len(page) == min(limit, len(expected) - len(walked))
            walked = page + walked if reverse else walked + page
            marker = page[0] if reverse else page[-1]
    assert walked == expected


def test_a_page_takes_one_statement(engine):
    support.insert_agents(engine, [support.agent_row('node1')])
    statements = []
    with engine.connect() as connection:
        connection.begin()
        sa.event.listen(
            connection, 'before_execute', lambda *a: statements.append(a)
        )
        assert len(view.list_agents(connection, {}, limit=5)) == 1
    assert len(statements) == 1
