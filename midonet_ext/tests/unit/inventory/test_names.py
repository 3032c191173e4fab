# SPDX-License-Identifier: Apache-2.0
from hypothesis import given
from hypothesis import strategies as st
import pytest

from midonet_ext.inventory import names

A, B = 'aaaaaaaa-1', 'bbbbbbbb-1'


@pytest.mark.parametrize(
    ('holder_alive', 'rival_alive', 'expected'),
    [
        (True, True, {B: 'n', A: 'n#aaaaaaaa'}),
        (False, False, {B: 'n', A: 'n#aaaaaaaa'}),
        (False, True, {A: 'n', B: 'n#bbbbbbbb'}),
    ],
)
def test_only_a_dead_holder_yields_and_only_to_the_living(
    holder_alive, rival_alive, expected
):
    holder = names.Claim(B, 'n', holder_alive, 'n')
    rival = names.Claim(A, 'n', rival_alive, None)
    assert names.assign([holder, rival]) == expected


@given(
    st.lists(
        st.builds(
            names.Claim,
            st.sampled_from([A, B, 'aaaaaaaa-2', 'aaaaaaaa-3', 'c']),
            st.sampled_from(['n', 'N', 'n#aaaaaaaa', f'n#{A}', 'x' * 255]),
            st.booleans(),
            st.none(),
        ),
        unique_by=lambda claim: claim.id,
    )
)
def test_names_are_distinct_fit_the_column_and_stay_put(claims):
    assigned = names.assign(claims)
    assert len({name.lower() for name in assigned.values()}) == len(claims)
    assert all(len(name) <= 255 for name in assigned.values())
    shown = [claim._replace(shown_as=assigned[claim.id]) for claim in claims]
    assert names.assign(reversed(shown)) == assigned
