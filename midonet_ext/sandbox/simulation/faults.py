# SPDX-License-Identifier: Apache-2.0
"""Faults that a user or a test switches on."""

import collections
import dataclasses
import re
import threading

# What a REST request can be made to do, besides answering an error status.
HANG = 'hang'
NOT_JSON = 'rubbish'
TRUNCATE = 'truncate'
TRICKLE = 'trickle'
DROP_REPLY = 'drop-reply'
ACTIONS = (HANG, NOT_JSON, TRUNCATE, TRICKLE, DROP_REPLY)

RPC_MODES = ('up', 'down', 'silent')
IMPORTER_MODES = ('up', 'down')


@dataclasses.dataclass
class Rule:
    """A fault, and the REST requests that get it."""

    # One of ACTIONS, or an HTTP status.
    action: str | int
    # Searched for in "METHOD /path BODY".
    match: str = ''
    times: int | None = None

    def __post_init__(self) -> None:
        if self.action not in (*ACTIONS, *range(200, 600)):
            raise ValueError(f'unknown fault {self.action!r}')
        re.compile(self.match)


class Faults:
    """A simulator's current faults, and its counts of requests."""

    def __init__(self) -> None:
        self.rpc = self.importer = 'up'
        self.requests: collections.Counter[str] = collections.Counter()
        self._rules: list[Rule] = []
        self._changed = threading.Condition()

    def set_rules(self, rules: list[Rule]) -> None:
        with self._changed:
            self._rules = rules
            self._changed.notify_all()

    def action_for(
        self, method: str, path: str, body: bytes
    ) -> str | int | None:
        """Count a request, and return its fault, if it has one.

        For a hang, this blocks until the rules are replaced.
        """
        summary = f'{method} {path} {body.decode(errors="replace")}'
        with self._changed:
            route = re.sub(r'[0-9a-f-]{36}', '*', path)
            self.requests[f'{method} {route}'] += 1
            rules = self._rules
            for rule in rules:
                if rule.times != 0 and re.search(rule.match, summary):
                    if rule.times:
                        rule.times -= 1
                    if rule.action != HANG:
                        return rule.action
                    self._changed.wait_for(lambda: self._rules is not rules)
                    break
        return None
