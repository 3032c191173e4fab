# SPDX-License-Identifier: Apache-2.0
"""Talk to netfilter in the thread's network namespace.

pyroute2 would decode each message in full, which is too slow for a router's
whole table of connections.
"""

from collections.abc import Iterator, Mapping
import os
import socket
import struct
from typing import NamedTuple

# A request's flags, besides the one that all have.
ACK = 0x4
DUMP = 0x300

_NETLINK_NETFILTER = 12
_TIMEOUT = 60
_REQUEST = 0x1
_MULTIPART = 0x2
# The types of the messages that end a reply, and hold an error number.
_ENDS = 2, 3
# The length, the type and the flags, and then netfilter's address family.
_HEADER = struct.Struct('=IHH8xB3x')
_ERROR_NUMBER = struct.Struct('=16xi')
_ATTRIBUTE = struct.Struct('=HH')


class Message(NamedTuple):
    """The family of a message, and its attributes' values by type."""

    family: int
    attributes: Mapping[int, bytes]


def connect() -> socket.socket:
    link = socket.socket(
        socket.AF_NETLINK, socket.SOCK_RAW, _NETLINK_NETFILTER
    )
    link.settimeout(_TIMEOUT)
    return link


def ask(
    link: socket.socket, kind: int, request: Message, flags: int = 0
) -> Iterator[Message]:
    """Yield the reply's messages, or raise the kernel's error as OSError."""
    body = b''.join(
        _ATTRIBUTE.pack(_ATTRIBUTE.size + len(value), name)
        + value.ljust(_aligned(len(value)), b'\0')
        for name, value in request.attributes.items()
    )
    size = _HEADER.size + len(body)
    link.send(
        _HEADER.pack(size, kind, _REQUEST | flags, request.family) + body
    )
    while True:
        data, start = link.recv(2**16), 0
        while start < len(data):
            size, kind, flags, family = _HEADER.unpack_from(data, start)
            if kind in _ENDS:
                if number := -_ERROR_NUMBER.unpack_from(data, start)[0]:
                    raise OSError(number, os.strerror(number))
                return
            body = data[start + _HEADER.size : start + size]
            yield Message(family, dict(_attributes(body)))
            if not flags & _MULTIPART:
                return
            start += _aligned(size)


def _attributes(body: bytes) -> Iterator[tuple[int, bytes]]:
    start = 0
    while start < len(body):
        size, name = _ATTRIBUTE.unpack_from(body, start)
        yield name, body[start + _ATTRIBUTE.size : start + size]
        start += _aligned(size)


def _aligned(size: int) -> int:
    return size + -size % 4
