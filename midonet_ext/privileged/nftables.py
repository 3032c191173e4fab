# SPDX-License-Identifier: Apache-2.0
"""Run nft in a network namespace, and notice when anyone else has.

The kernel counts each namespace's nftables transactions. That count is the
generation: while it stays the same, no rule has changed.
"""

import contextlib
import errno
import json
import subprocess
from typing import Any

from midonet_ext import privileged
from midonet_ext.common import netns
from midonet_ext.privileged import netlink

# An element of a set, as ``nft --json`` lists it: ``val``, ``counter``...
Element = dict[str, Any]

_TIMEOUT = 60

# The numbers of netlink's messages and attributes.
_GET_TABLE = 10 << 8 | 1
_GET_GENERATION = 10 << 8 | 16
_FAMILY_INET = 1
_TABLE_NAME = 1
_GENERATION_ID = 1


@privileged.default.entrypoint
def load(namespace: str, script: str) -> tuple[str | None, int | None]:
    """Run one transaction.

    Return an error message and the new generation. The generation is None
    after an error, or if another transaction came in between.
    """
    try:
        with netns.entered(netns.path(namespace)):
            before = _generation()
            result = _run('-f', '-', script=script)
            after = _generation()
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error), None
    if result.returncode:
        return _cause(result), None
    return None, after if after == before + 1 else None


@privileged.default.entrypoint
def list_names(namespace: str, table: str) -> tuple[list[str], list[str]]:
    """Return the names of an inet table's chains, and those of its sets."""
    chains, sets = (
        [each['name'] for each in _list(namespace, kind, table, '--terse')]
        for kind in ('chain', 'set')
    )
    return chains, sets


@privileged.default.entrypoint
def read_sets(namespace: str, table: str) -> dict[str, list[Element]]:
    """Return the elements that have counters or timeouts, by set."""
    return {
        each['name']: [
            element['elem']
            for element in each.get('elem', ())
            if isinstance(element, dict) and 'elem' in element
        ]
        for each in _list(namespace, 'set', table, '--numeric')
    }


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


@privileged.default.entrypoint
def has_inet_table(namespace: str, name: str) -> bool:
    """Return whether a table exists, even if nft is broken or missing."""
    table = netlink.Message(_FAMILY_INET, {_TABLE_NAME: f'{name}\0'.encode()})
    with netns.entered(netns.path(namespace)), netlink.connect() as link:
        try:
            return any(netlink.ask(link, _GET_TABLE, table))
        except OSError as error:
            # The second comes from a kernel that has no nftables.
            if error.errno in (errno.ENOENT, errno.EINVAL):
                return False
            raise


def _run(
    *arguments: str, script: str = ''
) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        ['nft', *arguments],
        input=script,
        capture_output=True,
        text=True,
        timeout=_TIMEOUT,
    )


def _cause(result: subprocess.CompletedProcess[str]) -> str:
    cause = result.stderr.strip().partition('\n')[0]
    return cause or f'exit status {result.returncode}'


def _list(
    namespace: str, kind: str, table: str, option: str
) -> list[dict[str, Any]]:
    with netns.entered(netns.path(namespace)):
        result = _run('--json', option, 'list', f'{kind}s', 'inet')
    if result.returncode:
        raise OSError(_cause(result))
    found = (each.get(kind) for each in json.loads(result.stdout)['nftables'])
    return [each for each in found if each and each['table'] == table]


def _generation() -> int:
    """Ask the kernel directly: running nft for each check would be slow."""
    with netlink.connect() as link:
        (reply,) = netlink.ask(link, _GET_GENERATION, netlink.Message(0, {}))
    return int.from_bytes(reply.attributes[_GENERATION_ID])
