# SPDX-License-Identifier: Apache-2.0
"""Topology RPC frames: a varint length, then one protobuf message."""

import io
from typing import Generic, TypeVar
import uuid

from google.protobuf import message
from google.protobuf import proto

from midonet_ext.cluster import topology_pb2 as pb
from midonet_ext.common import http_errors

# A snapshot of 10,000 hosts takes 240 kB.
MAX_FRAME_SIZE = 16 * 1024 * 1024
_MAX_PREFIX_SIZE = 5

_Message = TypeVar('_Message', bound=message.Message)


def to_wire(object_id: str) -> pb.Uuid:
    msb, lsb = divmod(uuid.UUID(object_id).int, 1 << 64)
    return pb.Uuid(msb=msb, lsb=lsb)


def from_wire(object_id: pb.Uuid) -> str:
    return str(uuid.UUID(int=object_id.msb << 64 | object_id.lsb))


def encode(content: message.Message) -> bytes:
    frame = io.BytesIO()
    proto.serialize_length_prefixed(content, frame)
    return frame.getvalue()


class Decoder(Generic[_Message]):
    """Turns bytes, cut at any points, into messages.

    The library's own reader blocks, and takes a frame of any size.
    """

    def __init__(self, kind: type[_Message]) -> None:
        self._kind = kind
        self._buffer = bytearray()

    def feed(self, data: bytes) -> list[_Message]:
        self._buffer += data
        messages = []
        while (payload := self._take_frame()) is not None:
            messages.append(self._parse(payload))
        return messages

    def _take_frame(self) -> bytes | None:
        size = 0
        for index, byte in enumerate(self._buffer[:_MAX_PREFIX_SIZE]):
            size |= (byte & 0x7F) << 7 * index
            if size > MAX_FRAME_SIZE:
                raise http_errors.Malformed(
                    f'a frame is larger than {MAX_FRAME_SIZE} bytes'
                )
            if byte < 0x80:
                start = index + 1
                if len(self._buffer) < start + size:
                    return None
                payload = bytes(self._buffer[start : start + size])
                del self._buffer[: start + size]
                return payload
        if len(self._buffer) >= _MAX_PREFIX_SIZE:
            raise http_errors.Malformed('a frame has no valid length')
        return None

    def _parse(self, payload: bytes) -> _Message:
        try:
            parsed = self._kind.FromString(payload)
        except message.DecodeError:
            raise http_errors.Malformed(
                'a frame holds no valid message'
            ) from None
        if not parsed.IsInitialized():
            raise http_errors.Malformed('a message lacks a required field')
        return parsed
