# SPDX-License-Identifier: Apache-2.0
"""The haproxy that spreads connections over the Galera nodes."""

import struct

import sqlalchemy as sa

from midonet_ext.sandbox import layout
from midonet_ext.sandbox import processes
from midonet_ext.sandbox.components import base

SERVICE = 'galera-proxy'
_CHECK_USER = 'haproxy'
# The health check's account has no password and no privileges.
CHECK_ACCOUNT = f"{_CHECK_USER}@'{layout.LOOPBACK}'"

_CONFIG = 'etc/galera-proxy.cfg'
_TEMPLATE = """\
listen galera
    bind {address}
    mode tcp
    balance roundrobin
    option redispatch
    timeout connect 5s
    timeout check 3s
    timeout client 1h
    timeout server 1h
    option tcp-check
    tcp-check expect string MariaDB
    tcp-check send-binary {login}
    tcp-check expect binary {accepted}
    tcp-check send-binary {query}{quit}
    tcp-check expect string Synced
    default-server check inter 500ms fall 2 rise 1
    default-server on-marked-down shutdown-sessions
"""

# From MySQL's client protocol.
_PROTOCOL_41, _SECURE_CONNECTION, _UTF8 = 0x200, 0x8000, 33
_COM_QUIT, _COM_QUERY = b'\x01', b'\x03'
_OK = b'\x00\x00\x00\x02\x00\x00\x00'


class GaleraProxy(base.Component):
    """Runs an haproxy that gives each connection to the next node in sync.

    Operators ask a node's state through a ``clustercheck`` daemon. Here
    haproxy logs in and asks by itself, which saves three processes.
    """

    def install(self) -> None:
        flags = _PROTOCOL_41 | _SECURE_CONNECTION
        login = struct.pack('<IIB23x', flags, 1 << 24, _UTF8)
        query = b"SHOW STATUS LIKE 'wsrep_local_state_comment'"
        config = _TEMPLATE.format(
            address=self._address('mariadb'),
            login=_packet(1, login + _CHECK_USER.encode() + b'\0\0'),
            accepted=_packet(2, _OK),
            query=_packet(0, _COM_QUERY + query),
            quit=_packet(0, _COM_QUIT),
        )
        for name in self.options.galera_names:
            config += f'    server {name} {self._address(name)}\n'
        self.layout.write(_CONFIG, config)

    def services(self) -> list[processes.Service]:
        haproxy = processes.find_program('haproxy', "Debian's haproxy")
        command = [haproxy, '-db', '-f', self.layout.path(_CONFIG)]
        return [processes.Service(SERVICE, command, ready_check=self._answers)]

    def _address(self, name: str) -> str:
        return f'{layout.LOOPBACK}:{self.layout.ports[name]}'

    def _answers(self) -> bool:
        engine = sa.create_engine(
            self.layout.database_url,
            poolclass=sa.NullPool,
            connect_args={'read_timeout': 5},
        )
        try:
            engine.connect().close()
        except sa.exc.DBAPIError:
            return False
        return True


def _packet(sequence: int, payload: bytes) -> str:
    header = len(payload).to_bytes(3, 'little') + bytes([sequence])
    return (header + payload).hex()
