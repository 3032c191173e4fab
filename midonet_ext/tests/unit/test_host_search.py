# SPDX-License-Identifier: Apache-2.0
"""How typed text becomes a filter, and how names sort."""

import hypothesis
from hypothesis import strategies as st
import pytest

from midonet_ext.cli import hosts
from midonet_ext.common import text

ID = '6F1C0A52-8d1e-4c0b-9d57-0e4f3b7a9c11'


@pytest.mark.parametrize(
    ('typed', 'query'),
    [
        (' compute-1 ', {'name': 'compute-1'}),
        ('12', {'name': '12'}),
        ('300.1', {'name': '300.1'}),
        ('cafe', {'name': 'cafe'}),
        (ID, {'id': ID}),
        ('10.', {'address': '10.0.0.0/8'}),
        ('10.1', {'address': '10.1.0.0/16'}),
        ('10.1.2.', {'address': '10.1.2.0/24'}),
        ('10.1.2.3', {'address': '10.1.2.3'}),
        ('10.1.2.3/8', {'address': '10.1.2.3/8'}),
        ('fd00::/8', {'address': 'fd00::/8'}),
    ],
)
def test_typed_text_becomes_a_filter(typed, query):
    assert hosts.search_query(typed) == query


@hypothesis.given(st.lists(st.tuples(*[st.integers(0, 10**30)] * 2)))
def test_numbers_in_names_sort_by_value(numbers):
    def name(pair):
        return 'Rack{:03}-node{}'.format(*pair)

    by_name = sorted(numbers, key=lambda pair: text.natural_key(name(pair)))
    assert by_name == sorted(numbers)
