# SPDX-License-Identifier: Apache-2.0
"""Work inside another network namespace."""

from collections.abc import Iterator
import contextlib
import ctypes
import os
import re

_CLONE_NEWNET = 0x40000000
_LIBC = ctypes.CDLL(None, use_errno=True)
# An interface driver names a device by a prefix and the start of a port's id.
_PORT_DEVICE = re.compile(r'[\w.-]*[0-9a-f]{8}-[0-9a-f-]*', re.ASCII)


def path(name: str) -> str:
    """Return the file of the namespace that ``ip netns`` calls ``name``."""
    return f'/run/netns/{os.path.basename(name)}'


def is_port_device(name: str) -> bool:
    """Return whether a network device belongs to a Neutron port.

    A namespace has other devices too, such as a tunnel module's tunl0.
    """
    return bool(_PORT_DEVICE.fullmatch(name))


@contextlib.contextmanager
def entered(path: str) -> Iterator[None]:
    """Move this thread into a namespace, for the length of the block.

    Threads and programs that it starts meanwhile stay in that namespace.
    """
    with open('/proc/thread-self/ns/net') as home, open(path) as other:
        _enter(other.fileno())
        try:
            yield
        finally:
            _enter(home.fileno())


def _enter(descriptor: int) -> None:
    # os.setns needs Python 3.12.
    if _LIBC.setns(descriptor, _CLONE_NEWNET):
        number = ctypes.get_errno()
        raise OSError(number, os.strerror(number))
