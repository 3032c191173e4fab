# SPDX-License-Identifier: Apache-2.0
"""Call one extension from behind an error boundary of its own."""

from collections.abc import Collection
import functools

from neutron_lib.agent import extension

from midonet_ext.runtime import runner

# The runner's key for the calls of ``initialize`` and ``stop``.
_LIFECYCLE_KEY = 'agent'


class ExtensionProxy:
    """Creates one extension, and stands between it and the agent.

    Every call into the extension runs on ``runner``, so an extension that
    raises or hangs affects no other. ``plugin`` is the extension's class.
    """

    def __init__(
        self,
        name: str,
        plugin: type[extension.AgentExtension],
        deadline: float,
    ) -> None:
        self.name = name
        self.plugin = plugin
        self.runner = runner.Runner(f'Extension {name}', deadline)
        self._deadline = deadline
        self._instance: extension.AgentExtension | None = None
        # Why the extension is not ready, or None once it is.
        self._init_error: Exception | str | None = 'still starting'

    def initialize(
        self, connection: object, driver_type: str, agent_api: object
    ) -> None:
        """Create and initialize the extension, with retries until it works."""

        def run() -> None:
            try:
                if self._instance is None:
                    self._instance = self.plugin()
                self._instance.consume_api(agent_api)
                self._instance.initialize(connection, driver_type)
            except Exception as error:
                self._init_error = error
                raise
            self._init_error = None

        call = runner.Call('initialize', run, persistent=True)
        self.runner.run(_LIFECYCLE_KEY, call)

    def make_call(
        self,
        method: str,
        *args: object,
        replaces: Collection[str] = (),
        attempts: int = runner.DEFAULT_ATTEMPTS,
        persistent: bool = False,
    ) -> runner.Call:
        """Return a call of the extension's method, to give to ``runner``."""
        run = functools.partial(self.invoke, method, *args)
        return runner.Call(method, run, replaces, attempts, persistent)

    def invoke(self, method: str, *args: object) -> object:
        """Call the extension's method, from within a call on ``runner``."""
        if self._init_error is not None:
            raise runner.ExpectedError(f'not initialized: {self._init_error}')
        return getattr(self._instance, method)(*args)

    def counters(self) -> dict[str, float]:
        """Return the extension's own counters, and its number of errors."""
        own = getattr(self._instance, 'counters', None)
        counted = dict(own) if isinstance(own, dict) else {}
        return {**counted, 'errors': self.runner.errors}

    def stop(self) -> None:
        """Call the extension's ``stop``. No other call starts afterwards."""
        self.runner.close()
        if self._init_error is None and hasattr(self.plugin, 'stop'):
            last = runner.Runner(f'Extension {self.name}', self._deadline)
            last.run(_LIFECYCLE_KEY, self.make_call('stop', attempts=1))
