# SPDX-License-Identifier: Apache-2.0
"""Load and run an agent's extensions, whatever the kind of agent."""

import collections
from collections.abc import Iterable, Sequence
import threading
from typing import Any

from neutron.api.rpc.callbacks import resources
from neutron.api.rpc.callbacks.consumer import registry
from neutron.api.rpc.handlers import resources_rpc
from neutron_lib import context as n_context
from neutron_lib import rpc as n_rpc

from midonet_ext.agent import extension
from midonet_ext.agent import proxy as extension_proxy
from midonet_ext.common import plugins

# An agent's whole ``configurations`` must fit in 4,095 characters.
_ROOM_FOR_ERRORS = 1200
# Seconds for which one extension's ``stop`` may hold up the next one's. The
# process is killed when its time to shut down has passed.
_HEAD_START = 1.0


class AgentExtensionManager(plugins.StrictManager):
    """Making one only imports and checks; ``initialize`` starts it."""

    def __init__(
        self, namespace: str, base: type, names: Iterable[str], timeout: float
    ) -> None:
        super().__init__(namespace, names)
        self.proxies = []
        self._handlers = collections.defaultdict(list)
        self._stopping = threading.Event()
        for entry in self:
            plugin: Any = entry.plugin
            if not (isinstance(plugin, type) and issubclass(plugin, base)):
                raise plugins.CannotLoad(
                    f'{entry.name} is not a subclass of {base.__name__}'
                )
            proxy = extension_proxy.ExtensionProxy(entry.name, plugin, timeout)
            self.proxies.append(proxy)
            for method, resource in extension.handlers(plugin).items():
                resources.register_resource_class(resource)
                self._handlers[resource.obj_name()].append((proxy, method))

    def initialize(
        self, connection: Any, driver_type: str, agent_api: Any
    ) -> None:
        for proxy in self.proxies:
            proxy.initialize(connection, driver_type, agent_api)
            for task in extension.periodic_tasks(proxy.plugin).items():
                threading.Thread(
                    target=self._repeat, args=(proxy, *task), daemon=True
                ).start()
        if self._handlers:
            self._subscribe()

    def stop(self) -> None:
        """Stop the extensions, the last one first. Only one call counts."""
        if self._stopping.is_set():
            return
        self._stopping.set()
        threads = [
            threading.Thread(target=proxy.stop, daemon=True)
            for proxy in reversed(self.proxies)
        ]
        for thread in threads:
            thread.start()
            thread.join(_HEAD_START)
        for thread in threads:
            thread.join()

    def health(self) -> dict[str, dict[str, str | None]]:
        report = {}
        for proxy in self.proxies:
            state, error = proxy.runner.health()
            if error:
                # JSON takes six characters for one that is not ASCII.
                error = error.encode('ascii', 'replace').decode()
                error = error[: _ROOM_FOR_ERRORS // len(self.proxies)]
            report[proxy.name] = {'state': state, 'last_error': error}
        return report

    def report(self) -> dict[str, Any]:
        """Return its share of the agent's ``configurations``."""
        return {
            'extension_health': self.health(),
            'extension_counters': {h.name: h.counters() for h in self.proxies},
        }

    def resource_versions(self) -> dict[str, str]:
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
        pushed: Sequence[Any],
        event_type: str,
    ) -> None:
        if self._stopping.is_set():
            return
        for resource in pushed:
            has_id = 'id' in resource.fields and resource.obj_attr_is_set('id')
            lane = f'{resource_type} {resource.id if has_id else ""}'.strip()
            for proxy, method in self._handlers[resource_type]:
                call = proxy.call(method, context, resource, event_type)
                proxy.runner.submit(lane, call)

    def _repeat(
        self,
        proxy: extension_proxy.ExtensionProxy,
        method: str,
        interval: float,
    ) -> None:
        while not self._stopping.wait(interval):
            context = n_context.get_admin_context_without_session()
            call = proxy.call(method, context, replaces={method}, attempts=1)
            proxy.runner.run(f'periodic {method}', call)
