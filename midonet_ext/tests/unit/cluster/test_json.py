# SPDX-License-Identifier: Apache-2.0
import contextlib
import json

from hypothesis import given
from hypothesis import settings
from hypothesis import strategies as st
import pytest

from midonet_ext.cluster import model
from midonet_ext.common import http_errors
from midonet_ext.common import jsonstream
from midonet_ext.common import text

HOST_ID = '11111111-2222-4333-8444-555555555555'

any_text = st.text(st.characters(), max_size=8)
values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False)
    | any_text,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(any_text, inner, max_size=3)
    ),
    max_leaves=8,
)


def cut(data, size):
    return [data[i : i + size] for i in range(0, len(data), size)]


def near(**fields):
    """Objects of the right shape, in which any field may be wrong."""
    return values | st.fixed_dictionaries(
        {key: good | good | values for key, good in fields.items()}
    )


def host_with(*interfaces):
    document = {'id': HOST_ID, 'name': 'n', 'alive': True}
    return model.parse_host({**document, 'hostInterfaces': list(interfaces)})


@given(
    st.lists(values, max_size=5),
    st.integers(1, 40),
    st.sampled_from([None, 1]),
)
def test_an_array_reads_the_same_however_it_is_cut(array, size, indent):
    encoded = json.dumps(array, indent=indent).encode()
    assert list(jsonstream.read_array(cut(encoded, size))) == json.loads(
        encoded
    )


@given(st.lists(values, max_size=4), st.data())
def test_a_truncated_array_is_never_taken_for_a_short_one(array, data):
    encoded = json.dumps(array).encode()
    length = data.draw(st.integers(0, len(encoded) - 1))
    with pytest.raises(http_errors.Malformed):
        list(jsonstream.read_array(cut(encoded[:length], 7)))


@settings(max_examples=500)
@given(
    st.binary(max_size=40)
    | st.text('[]{}",:1e.- \\ntrue', max_size=20).map(str.encode),
    st.integers(1, 9),
)
def test_fuzzed_bytes_read_as_json_does_or_fail_cleanly(data, size):
    try:
        expected = json.loads(data.decode(errors='replace'))
    except ValueError:
        expected = None
    if isinstance(expected, list):
        assert list(jsonstream.read_array(cut(data, size))) == expected
    else:
        with pytest.raises(http_errors.Malformed):
            list(jsonstream.read_array(cut(data, size)))


@pytest.mark.parametrize(
    'data', [b'[' * 100_000, b'[' + b'1' * 10_000 + b']', b'[] []', b'{}']
)
def test_hostile_json_fails_cleanly(data):
    with pytest.raises(http_errors.Malformed):
        list(jsonstream.read_array([data]))


def test_an_endless_value_is_refused():
    def endless():
        yield b'["'
        while True:
            yield b'x' * 65536

    with pytest.raises(http_errors.Malformed, match='no JSON value in'):
        list(jsonstream.read_array(endless()))


@settings(max_examples=300)
@given(
    st.lists(
        near(
            id=st.uuids().map(str),
            name=any_text,
            alive=st.booleans(),
            hostInterfaces=st.lists(
                near(
                    name=any_text,
                    endpoint=st.just('TUNTAP'),
                    addresses=st.lists(st.ip_addresses().map(str) | values),
                ),
                max_size=2,
            ),
        ),
        max_size=3,
    )
)
def test_fuzzed_hosts_do_not_hide_a_good_one(entries):
    good = {'id': HOST_ID, 'name': 'good', 'alive': True}
    listing = model.parse_hosts([*entries, good])
    assert listing.hosts[HOST_ID].name == 'good'
    for host in listing.hosts.values():
        assert host.name
        assert text.is_storable(host.name)
        assert host.interfaces_json.isascii()


@given(
    near(
        id=st.uuids().map(str),
        hostId=st.uuids().map(str),
        name=any_text,
        type=any_text,
    )
)
def test_fuzzed_zones_and_members_parse_or_fail_cleanly(entry):
    with contextlib.suppress(http_errors.Malformed):
        assert model.is_id(model.parse_zone(entry).id)
    with contextlib.suppress(http_errors.Malformed):
        assert all(map(model.is_id, model.parse_members([entry])))


def test_interfaces_are_canonical_and_without_vm_taps():
    host = host_with(
        {'name': 'vpn0', 'endpoint': 'TUNTAP', 'addresses': ['10.8.0.1']},
        {
            'name': 'tap1',
            'endpoint': 'TUNTAP',
            'addresses': ['fe80:0:0:0:0:0:0:1'],
        },
        {
            'name': 'eth0',
            'addresses': [
                '2001:db8:0:0:0:0:0:1',
                'bad',
                '192.0.2.1',
                '192.0.2.1',
            ],
        },
    )
    assert json.loads(host.interfaces_json) == [
        {'name': 'eth0', 'ip_addresses': ['192.0.2.1', '2001:db8::1']},
        {'name': 'vpn0', 'ip_addresses': ['10.8.0.1']},
    ]


def test_oversized_interfaces_make_one_host_malformed():
    with pytest.raises(http_errors.Malformed, match='take more than'):
        host_with(*[{'name': 'x' * 200}] * 6000)
