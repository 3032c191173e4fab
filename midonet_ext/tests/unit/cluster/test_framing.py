# SPDX-License-Identifier: Apache-2.0
import json
import pathlib

from hypothesis import given
from hypothesis import settings
from hypothesis import strategies as st
import pytest

from midonet_ext.cluster import framing
from midonet_ext.cluster import topology_pb2 as pb
from midonet_ext.common import http_errors

# Encoded by the protobuf classes of MidoNet's own client.
FRAMES = json.loads(
    pathlib.Path(__file__).with_name('topology-frames.json').read_text()
)['frames']
RESPONSES = [
    bytes.fromhex(frame['frame_hex'])
    for frame in FRAMES
    if frame['message'] == 'Response'
]
each_frame = pytest.mark.parametrize('frame', FRAMES, ids=lambda f: f['name'])


def to_plain(message):
    if isinstance(message, pb.Uuid):
        return framing.from_wire(message)

    def plain(field, value):
        if field.enum_type:
            return field.enum_type.values_by_number[value].name
        return to_plain(value) if field.message_type else value

    return {
        field.name: [plain(field, each) for each in value]
        if field.is_repeated
        else plain(field, value)
        for field, value in message.ListFields()
    }


def with_wire_ids(value, key=''):
    if isinstance(value, dict):
        return {k: with_wire_ids(v, k) for k, v in value.items()}
    if isinstance(value, list):
        return [with_wire_ids(each, key) for each in value]
    return framing.to_wire(value) if key.endswith(('id', 'ids')) else value


def test_there_are_18_reference_frames():
    assert len(FRAMES) == 18


@each_frame
def test_decoding(frame):
    decoder = framing.Decoder(getattr(pb, frame['message']))
    (message,) = decoder.feed(bytes.fromhex(frame['frame_hex']))
    assert to_plain(message) == frame['decoded']


@each_frame
def test_encoding(frame):
    message = getattr(pb, frame['message'])(**with_wire_ids(frame['decoded']))
    assert framing.encode(message).hex() == frame['frame_hex']


@given(st.integers(1, 200))
def test_frames_may_be_cut_anywhere(size):
    stream = b''.join(RESPONSES)
    decoder = framing.Decoder(pb.Response)
    messages = [
        message
        for start in range(0, len(stream), size)
        for message in decoder.feed(stream[start : start + size])
    ]
    assert list(map(framing.encode, messages)) == RESPONSES


@pytest.mark.parametrize(
    'data', [b'\x81\x80\x80\x08', b'\xff' * 4, b'\x80' * 5, b'\x00']
)
def test_a_bad_length_is_refused_before_any_payload(data):
    with pytest.raises(http_errors.Malformed):
        framing.Decoder(pb.Response).feed(data)


@settings(max_examples=1000)
@given(
    st.sampled_from(RESPONSES),
    st.lists(
        st.tuples(st.integers(0, 140), st.binary(max_size=3)), max_size=4
    ),
)
def test_fuzzed_frames_decode_or_fail_cleanly(frame, edits):
    data = bytearray(frame)
    for position, replacement in edits:
        data[position : position + 1] = replacement
    try:
        messages = framing.Decoder(pb.Response).feed(bytes(data))
    except http_errors.Malformed:
        return
    for message in messages:
        assert message.type in pb.Response.Type.values()
        assert len(framing.from_wire(message.obj_id)) == 36
