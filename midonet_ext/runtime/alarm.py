# SPDX-License-Identifier: Apache-2.0
"""Log a lasting fault once, and its end once."""

from oslo_log import log as logging

LOG = logging.getLogger(__name__)


class Alarm:
    def __init__(self, fault: str, recovery: str) -> None:
        self._fault = fault
        self._recovery = recovery
        self._raised = False

    def trip(self, cause: object, *, traceback: bool = False) -> None:
        log = LOG.debug if self._raised else LOG.warning
        log('%s: %s', self._fault, cause, exc_info=traceback)
        self._raised = True

    def clear(self) -> None:
        if self._raised:
            LOG.info('%s', self._recovery)
        self._raised = False

    def update(self, cause: object) -> None:
        """Trip on a cause, and clear on an empty one."""
        if cause:
            self.trip(cause)
        else:
            self.clear()
