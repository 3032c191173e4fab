# SPDX-License-Identifier: Apache-2.0
"""Lets tests watch the writes of Neutron objects and bindings."""

from collections.abc import Callable
import json
import time
from typing import TypedDict

from midonet_ext.sandbox.simulation import messages


class Write(TypedDict):
    """A request that succeeded."""

    time: float
    method: str
    # Below the API's root.
    path: str
    # The JSON that was sent, or None for a DELETE.
    body: object


class WriteLog:
    """Tells listeners of each write, and records it if asked to."""

    def __init__(self) -> None:
        self.listeners: list[Callable[[], object]] = []
        self.is_recording = False
        self._history: list[Write] = []

    def add(self, request: messages.Request) -> None:
        if self.is_recording:
            has_body = request.method != 'DELETE'
            self._history.append(
                {
                    'time': time.time(),
                    'method': request.method,
                    'path': request.path,
                    'body': json.loads(request.body) if has_body else None,
                }
            )
        for listener in list(self.listeners):
            listener()

    def take_history(self) -> list[Write]:
        history, self._history = self._history, []
        return history
