# SPDX-License-Identifier: Apache-2.0
from hypothesis import given
from hypothesis import strategies as st

from midonet_ext.moves import workload
from midonet_ext.services.drain import rebalance


@given(
    st.lists(st.tuples(st.integers(0, 12), st.integers(1, 4)), max_size=5),
    st.integers(0, 3),
)
def test_a_plan_leaves_nothing_for_a_second_one(agents, pinned):
    shares = {
        f'a{n}': workload.Share([f'{n}-{i}' for i in range(count)], capacity)
        for n, (count, capacity) in enumerate(agents)
    }

    def fits(step):
        return int(step.resource_id.partition('-')[2]) >= pinned

    steps = list(rebalance.even_out(shares, list(shares), fits))
    assert all(map(fits, steps))
    for resource_id, source, target in steps:
        shares[source].resource_ids.remove(resource_id)
        shares[target].resource_ids.append(resource_id)
    assert list(rebalance.even_out(shares, list(shares), fits)) == []


def test_equal_agents_end_within_one_of_each_other():
    shares = {'a': workload.Share(list('0123456'))}
    shares |= {name: workload.Share([]) for name in 'bc'}
    steps = rebalance.even_out(shares, list(shares), lambda step: True)
    assert [step.target_id for step in steps] == ['b', 'c', 'b', 'c']
