# SPDX-License-Identifier: Apache-2.0
"""One loaded extension, behind its own error boundary."""

import functools
from typing import Any

from midonet_ext.runtime import runner

_LIFE = 'agent'


class ExtensionProxy:
    def __init__(self, name: str, plugin: Any, deadline: float) -> None:
        self.name = name
        self.plugin = plugin
        self.runner = runner.Runner(f'Extension {name}', deadline)
        self._deadline = deadline
        self._instance: Any = None
        # Why it is not ready, or None once it is.
        self._obstacle: object = 'still starting'

    def initialize(
        self, connection: Any, driver_type: str, agent_api: Any
    ) -> None:
        def run() -> None:
            try:
                if self._instance is None:
                    self._instance = self.plugin()
                self._instance.consume_api(agent_api)
                self._instance.initialize(connection, driver_type)
            except Exception as error:
                self._obstacle = error
                raise
            self._obstacle = None

        self.runner.run(_LIFE, runner.Call('initialize', run, persistent=True))

    def call(self, method: str, *args: Any, **policy: Any) -> runner.Call:
        """Describe a call of one of its methods, for its runner."""
        run = functools.partial(self.invoke, method, *args)
        return runner.Call(method, run, **policy)

    def counters(self) -> dict[str, float]:
        own = getattr(self._instance, 'counters', None)
        counted = dict(own) if isinstance(own, dict) else {}
        return {**counted, 'errors': self.runner.errors}

    def stop(self) -> None:
        """Call its ``stop`` hook. No other call starts afterwards."""
        self.runner.close()
        if self._obstacle is None and hasattr(self.plugin, 'stop'):
            last = runner.Runner(f'Extension {self.name}', self._deadline)
            last.run(_LIFE, self.call('stop', attempts=1))

    def invoke(self, method: str, *args: Any) -> Any:
        """Call a method now. Only do so inside a call on its runner."""
        if self._obstacle is not None:
            raise runner.ExpectedError(f'not initialized: {self._obstacle}')
        return getattr(self._instance, method)(*args)
