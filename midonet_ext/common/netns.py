# SPDX-License-Identifier: Apache-2.0
"""Work inside another network namespace."""

from collections.abc import Iterator
import contextlib
import ctypes
import os

_CLONE_NEWNET = 0x40000000
_LIBC = ctypes.CDLL(None, use_errno=True)


def path(name: str) -> str:
    """Return the file of the namespace that ``ip netns`` calls ``name``."""
    return f'/run/netns/{os.path.basename(name)}'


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
