# SPDX-License-Identifier: Apache-2.0
"""Keep a fault that recurs on every pass from flooding the log."""

from oslo_log import log as logging

LOG = logging.getLogger(__name__)


class FaultLog:
    """Logs one warning when a fault begins, and one line when it ends.

    ``fault`` and ``recovery`` are the two messages. Repeats of the fault are
    logged at the debug level.
    """

    def __init__(self, fault: str, recovery: str) -> None:
        self._fault = fault
        self._recovery = recovery
        self._is_active = False

    def report(self, cause: object, *, traceback: bool = False) -> None:
        log = LOG.debug if self._is_active else LOG.warning
        log('%s: %s', self._fault, cause, exc_info=traceback)
        self._is_active = True

    def clear(self) -> None:
        if self._is_active:
            LOG.info('%s', self._recovery)
        self._is_active = False

    def update(self, cause: object) -> None:
        """Report the cause, or clear the fault if the cause is empty."""
        if cause:
            self.report(cause)
        else:
            self.clear()
