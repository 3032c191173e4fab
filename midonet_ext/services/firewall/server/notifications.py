# SPDX-License-Identifier: Apache-2.0
"""Drivers that announce a firewall group's new revision after its commit."""

import abc
from collections.abc import Iterable
import functools

from neutron.api.rpc.callbacks import events
from neutron.api.rpc.handlers import resources_rpc
from neutron_lib import context as n_context
from oslo_config import cfg

from midonet_ext.common import plugins
from midonet_ext.conf import fwaas as fwaas_conf
from midonet_ext.conf import sections
from midonet_ext.runtime import runner
from midonet_ext.services.firewall import objects

NAMESPACE = 'midonet_ext.firewall.notification_drivers'


class NotificationDriver(abc.ABC):
    """The base of the drivers that ``[fwaas] notification_drivers`` names."""

    @abc.abstractmethod
    def notify(
        self, context: n_context.Context, group: objects.FirewallGroupRevision
    ) -> None:
        """Announce that a group has a new revision.

        This runs in a background thread. A revision that still waits for its
        turn is dropped when a later one of the same group arrives.
        """


class MessageQueueDriver(NotificationDriver):
    """Pushes each new revision to the L3 agents over the message bus."""

    def notify(
        self, context: n_context.Context, group: objects.FirewallGroupRevision
    ) -> None:
        resources_rpc.ResourcesPushRpcApi().push(
            context, [group], events.UPDATED
        )


class NotificationDriverManager:
    """Loads the notification drivers, and passes each revision to them all.

    The drivers run in the background, so a dead broker delays no request.
    """

    def __init__(self, conf: cfg.ConfigOpts) -> None:
        conf.register_opts(fwaas_conf.OPTS, fwaas_conf.GROUP)
        names = conf[fwaas_conf.GROUP].notification_drivers
        try:
            entries = plugins.StrictManager(NAMESPACE, names)
        except plugins.CannotLoad as error:
            raise sections.InvalidOption(
                fwaas_conf.GROUP, 'notification_drivers', str(error)
            ) from None
        self._drivers = [
            (entry.plugin(), runner.Runner(f'Driver {entry.name}', deadline=0))
            for entry in entries
        ]

    def notify(
        self,
        context: n_context.Context,
        groups: Iterable[objects.FirewallGroupRevision],
    ) -> None:
        for group in groups:
            for driver, its_runner in self._drivers:
                run = functools.partial(driver.notify, context, group)
                call = runner.Call('notify', run, replaces={'notify'})
                its_runner.submit(f'firewall group {group.id}', call)
