# SPDX-License-Identifier: Apache-2.0
"""Run nft in a network namespace, and notice when anyone else has.

The kernel counts each namespace's nftables transactions. That count is the
generation: while it stays the same, no rule has changed.
"""

import contextlib
import socket
import struct
import subprocess

from midonet_ext import privileged
from midonet_ext.common import netns

_TIMEOUT = 60

_NETLINK_NETFILTER = 12
_NEW_GENERATION = 10 << 8 | 15
_GET_GENERATION = 10 << 8 | 16
# A netlink header with the request flag, and an empty netfilter header.
_REQUEST = struct.pack('=IHH8x4x', 20, _GET_GENERATION, 1)


@privileged.default.entrypoint
def load(namespace: str, script: str) -> tuple[str | None, int | None]:
    """Run one transaction.

    Return an error message and the new generation. The generation is None
    after an error, or if another transaction came in between.
    """
    try:
        with netns.entered(netns.path(namespace)):
            before = _generation()
            result = subprocess.run(
                ['nft', '-f', '-'],
                input=script,
                capture_output=True,
                text=True,
                timeout=_TIMEOUT,
            )
            after = _generation()
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error), None
    if result.returncode:
        cause = result.stderr.strip().partition('\n')[0]
        return cause or f'exit status {result.returncode}', None
    return None, after if after == before + 1 else None


@privileged.default.entrypoint
def generations(namespaces: list[str]) -> dict[str, int]:
    """Return the generation of each namespace that can be read."""
    found = {}
    for namespace in namespaces:
        with (
            contextlib.suppress(OSError),
            netns.entered(netns.path(namespace)),
        ):
            found[namespace] = _generation()
    return found


def _generation() -> int:
    """Ask the kernel directly: running nft for each check would be slow."""
    with socket.socket(
        socket.AF_NETLINK, socket.SOCK_RAW, _NETLINK_NETFILTER
    ) as link:
        link.settimeout(_TIMEOUT)
        link.send(_REQUEST)
        reply = link.recv(4096)
    if struct.unpack_from('=H', reply, 4) != (_NEW_GENERATION,):
        raise OSError('the kernel offers no nftables')
    # The first attribute, after both headers and its own.
    return int.from_bytes(reply[24:28], 'big')
