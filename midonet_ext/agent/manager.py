# SPDX-License-Identifier: Apache-2.0
"""Load and run an agent's extensions, whatever the kind of agent."""

import collections
from collections.abc import Iterable, Sequence
import functools
import threading
from typing import TypedDict

from neutron.api.rpc.callbacks import resources
from neutron.api.rpc.callbacks.consumer import registry
from neutron.api.rpc.handlers import resources_rpc
from neutron.objects import base as objects_base
from neutron_lib import context as n_context
from neutron_lib import rpc as n_rpc

from midonet_ext.agent import extension
from midonet_ext.agent import proxy as extension_proxy
from midonet_ext.common import plugins
from midonet_ext.runtime import loop

# An agent's whole ``configurations`` must fit in 4,095 characters.
_MAX_ERRORS_LENGTH = 1200
# Seconds for which one extension's ``stop`` may hold up the next one's. The
# process is killed when its time to shut down has passed.
_STOP_WAIT = 1.0


class ExtensionHealth(TypedDict):
    """One extension's ``runner.Health``, as the agent reports it."""

    state: str
    last_error: str | None


class ExtensionsReport(TypedDict):
    """The manager's part of an agent's ``configurations``, by extension."""

    extension_health: dict[str, ExtensionHealth]
    extension_counters: dict[str, dict[str, float]]


class AgentExtensionManager(plugins.StrictManager):
    """Loads extensions, and runs their periodic tasks and push handlers.

    The constructor only imports and checks the classes, so it may run before
    the agent forks. Call ``initialize`` after the fork: it starts threads.
    """

    def __init__(
        self, namespace: str, base: type, names: Iterable[str], timeout: float
    ) -> None:
        super().__init__(namespace, names)
        self.proxies: list[extension_proxy.ExtensionProxy] = []
        self._handlers = collections.defaultdict(list)
        self._stopping = threading.Event()
        for entry in self:
            plugin: object = entry.plugin
            if not (isinstance(plugin, type) and issubclass(plugin, base)):
                raise plugins.CannotLoad(
                    f'{entry.name} is not a subclass of {base.__name__}'
                )
            proxy = extension_proxy.ExtensionProxy(
                entry.name, entry.plugin, timeout
            )
            self.proxies.append(proxy)
            for method, resource in extension.handlers(plugin).items():
                resources.register_resource_class(resource)
                self._handlers[resource.obj_name()].append((proxy, method))

    def initialize(
        self, connection: object, driver_type: str, agent_api: object
    ) -> None:
        for proxy in self.proxies:
            proxy.initialize(connection, driver_type, agent_api)
            tasks = extension.periodic_tasks(proxy.plugin)
            for method, interval in tasks.items():
                loop.start(
                    f'Extension {proxy.name}',
                    f'run {method}',
                    functools.partial(_run_task, proxy, method, interval),
                    until=self._stopping,
                    initial_delay=interval,
                )
        if self._handlers:
            self._subscribe()

    def stop(self) -> None:
        """Stop the extensions, the last first. A second call is ignored."""
        if self._stopping.is_set():
            return
        self._stopping.set()
        threads = [
            threading.Thread(target=proxy.stop, daemon=True)
            for proxy in reversed(self.proxies)
        ]
        for thread in threads:
            thread.start()
            thread.join(_STOP_WAIT)
        for thread in threads:
            thread.join()

    def health(self) -> dict[str, ExtensionHealth]:
        report: dict[str, ExtensionHealth] = {}
        for proxy in self.proxies:
            state, error = proxy.runner.health()
            if error:
                # JSON takes six characters for one that is not ASCII.
                error = error.encode('ascii', 'replace').decode()
                error = error[: _MAX_ERRORS_LENGTH // len(self.proxies)]
            report[proxy.name] = {'state': state, 'last_error': error}
        return report

    def report(self) -> ExtensionsReport:
        return {
            'extension_health': self.health(),
            'extension_counters': {p.name: p.counters() for p in self.proxies},
        }

    def resource_versions(self) -> dict[str, str]:
        """Return the version of each object type that an extension handles."""
        versions = resources.LOCAL_RESOURCE_VERSIONS
        return {name: versions[name] for name in self._handlers}

    def _subscribe(self) -> None:
        connection = n_rpc.Connection()
        for resource_type in self._handlers:
            registry.register(self._dispatch, resource_type)
            connection.create_consumer(
                resources_rpc.resource_type_versioned_topic(resource_type),
                [resources_rpc.ResourcesPushRpcCallback()],
                fanout=True,
            )
        connection.consume_in_threads()

    def _dispatch(
        self,
        context: n_context.Context,
        resource_type: str,
        pushed: Sequence[objects_base.NeutronObject],
        event_type: str,
    ) -> None:
        if self._stopping.is_set():
            return
        for resource in pushed:
            has_id = 'id' in resource.fields and resource.obj_attr_is_set('id')
            key = f'{resource_type} {resource.id if has_id else ""}'.strip()
            for proxy, method in self._handlers[resource_type]:
                call = proxy.make_call(method, context, resource, event_type)
                proxy.runner.submit(key, call)


def _run_task(
    proxy: extension_proxy.ExtensionProxy, method: str, interval: float
) -> float:
    """Run a periodic task once. Its next run serves as the retry."""
    context = n_context.get_admin_context_without_session()
    call = proxy.make_call(method, context, replaces={method}, attempts=1)
    proxy.runner.run(f'periodic {method}', call)
    return interval
