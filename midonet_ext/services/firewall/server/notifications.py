# SPDX-License-Identifier: Apache-2.0
"""Tell others of a group's new revision, once it is committed."""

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
    @abc.abstractmethod
    def notify(
        self, context: n_context.Context, group: objects.FirewallGroupRevision
    ) -> None:
        """A later revision may take the place of one that is waiting."""


class MessageQueueDriver(NotificationDriver):
    def notify(
        self, context: n_context.Context, group: objects.FirewallGroupRevision
    ) -> None:
        resources_rpc.ResourcesPushRpcApi().push(
            context, [group], events.UPDATED
        )


class NotificationDriverManager:
    """Drivers run in the background: a dead broker delays no request."""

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
