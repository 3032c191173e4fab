# SPDX-License-Identifier: Apache-2.0
"""List, add and change the connections that a namespace tracks."""

from collections.abc import Sequence
import contextlib
import ipaddress
import re
import subprocess

from midonet_ext import privileged
from midonet_ext.common import netns
from midonet_ext.privileged import netlink

_TIMEOUT = 60
# These bits of a connection's mark mean something only to the firewall on the
# connection's own node.
_FIREWALLS_BITS = 0xFFFF

# The numbers of netlink's messages and attributes.
_CHANGE, _GET = 1 << 8 | 0, 1 << 8 | 1
_ORIGINAL_TUPLE, _ZONE, _MARK, _MARK_MASK = 0x8000 | 1, 18, 8, 21

# A line of "conntrack -L" for a connection that has been answered.
_TUPLE = r'src=(\S+) dst=(\S+) sport=(\d+) dport=(\d+)'
_COUNTERS = r'(?: packets=\d+ bytes=\d+)?'
_ENTRY = re.compile(
    rf'(tcp|udp) +\d+ (\d+) (?:ESTABLISHED )?{_TUPLE}{_COUNTERS} {_TUPLE}'
    r'.* mark=(\d+).*'
)


@privileged.default.entrypoint
def list_entries(namespace: str, limit: int) -> list[str]:
    """Return up to ``limit`` open connections, those of TCP first."""
    lines = _run(namespace, '--dump').splitlines()
    entries = filter(_ENTRY.fullmatch, lines)
    return sorted(entries, key=lambda line: line[:3])[:limit]


@privileged.default.entrypoint
def add_entries(namespace: str, entries: Sequence[str]) -> None:
    """Add what ``list_entries`` returned. Existing entries stay unchanged."""
    script = ''.join(f'{_add_command(entry)}\n' for entry in entries)
    _run(namespace, '--load-file', '-', script=script)


@privileged.default.entrypoint
def clear_firewall_marks(namespace: str) -> None:
    """Clear the firewall's bits in the mark of every connection.

    ``conntrack --update`` cannot do it: version 1.4.7 fails on a large table.
    """
    cleared = {_MARK: bytes(4), _MARK_MASK: _FIREWALLS_BITS.to_bytes(4)}
    with (
        netns.entered(netns.path(namespace)),
        netlink.connect() as reader,
        netlink.connect() as writer,
    ):
        everything = netlink.Message(0, {})
        for family, entry in netlink.ask(
            reader, _GET, everything, netlink.DUMP
        ):
            if not int.from_bytes(entry.get(_MARK, b'')) & _FIREWALLS_BITS:
                continue
            key = {n: entry[n] for n in (_ORIGINAL_TUPLE, _ZONE) if n in entry}
            change = netlink.Message(family, key | cleared)
            # The connection may have ended since it was listed.
            with contextlib.suppress(FileNotFoundError):
                list(netlink.ask(writer, _CHANGE, change, netlink.ACK))


def _add_command(entry: str) -> str:
    """Build the command from checked fields, as the entry came over RPC."""
    match = _ENTRY.fullmatch(entry)
    if not match:
        raise ValueError(f'{entry!r} is not a conntrack entry')
    protocol, timeout, *tuples, mark = match.groups()
    source, destination = _endpoints(tuples[:4])
    reply_source, reply_destination = _endpoints(tuples[4:])
    kept = int(mark) & ~_FIREWALLS_BITS
    words = [
        f'-A -p {protocol} -t {timeout} -m {kept} -u SEEN_REPLY,ASSURED',
        '-s {} --sport {}'.format(*source),
        '-d {} --dport {}'.format(*destination),
    ]
    if protocol == 'tcp':
        words.append('--state ESTABLISHED')
    for flag, before, after in (
        ('--src-nat', source, reply_destination),
        ('--dst-nat', destination, reply_source),
    ):
        if before != after:
            address, port = after
            host = f'[{address}]' if ':' in address else address
            words.append(f'{flag} {host}:{port}')
    return ' '.join(words)


def _endpoints(fields: Sequence[str]) -> list[tuple[str, str]]:
    """Return a tuple's source and destination, each with its port."""
    addresses = (str(ipaddress.ip_address(each)) for each in fields[:2])
    return list(zip(addresses, fields[2:], strict=True))


def _run(namespace: str, *arguments: str, script: str = '') -> str:
    with netns.entered(netns.path(namespace)):
        result = subprocess.run(
            ['conntrack', *arguments],
            input=script,
            capture_output=True,
            text=True,
            timeout=_TIMEOUT,
        )
    if result.returncode:
        raise OSError(result.stderr.strip().partition('\n')[0])
    return result.stdout
