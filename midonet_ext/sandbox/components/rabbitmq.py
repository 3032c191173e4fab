# SPDX-License-Identifier: Apache-2.0
"""The message broker of a full sandbox."""

import os

from midonet_ext.sandbox import errors
from midonet_ext.sandbox import processes
from midonet_ext.sandbox.components import base

# The network is private, so any address, and the usual account, will do.
PORT = 5672

# Debian's script in sbin switches to the system's own account and folders.
_SERVER = '/usr/lib/rabbitmq/bin/rabbitmq-server'


def transport_url(address: str) -> str:
    return f'rabbit://guest:guest@{address}:{PORT}/'


TRANSPORT_URL = transport_url('127.0.0.1')


class RabbitMQ(base.Component):
    """Runs RabbitMQ in the sandbox's private network."""

    def install(self) -> None:
        if not os.access(_SERVER, os.X_OK):
            raise errors.SandboxError(
                f"{_SERVER} was not found; install Debian's rabbitmq-server"
            )
        self.layout.write('data/rabbitmq/plugins', '[].\n')
        self.layout.write(
            'data/rabbitmq/rabbitmq.conf',
            f'listeners.tcp.1 = 0.0.0.0:{PORT}\nloopback_users = none\n'
            'log.console = true\nlog.file = false\n',
        )

    def services(self) -> list[processes.Service]:
        home = self.layout.path('data/rabbitmq')
        environment = {
            'HOME': home,
            'RABBITMQ_NODENAME': 'rabbit@localhost',
            'RABBITMQ_MNESIA_BASE': home,
            'RABBITMQ_LOG_BASE': home,
            'RABBITMQ_CONF_ENV_FILE': f'{home}/none',
            'RABBITMQ_CONFIG_FILE': f'{home}/rabbitmq.conf',
            'RABBITMQ_ENABLED_PLUGINS_FILE': f'{home}/plugins',
            # One scheduler, which does not spin while it waits.
            'RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS': '+S 1 +sbwt none '
            '+sbwtdcpu none +sbwtdio none',
        }
        return [
            processes.Service(
                'rabbitmq', [_SERVER], environment, ready_port=PORT
            )
        ]
