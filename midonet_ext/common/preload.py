# SPDX-License-Identifier: Apache-2.0
"""Load Neutron's policy before a server process starts its threads.

Neutron loads it on first use, and without a lock. Just after a restart, a
call in a second thread would fail or be refused meanwhile.
"""

from neutron import policy
from neutron_lib.callbacks import events
from neutron_lib.callbacks import registry
from neutron_lib.callbacks import resources


def policy_in_each_worker() -> None:
    """Have each server process load the policy as it starts."""
    registry.subscribe(_load_policy, resources.PROCESS, events.AFTER_INIT)


def _load_policy(*args: object, **kwargs: object) -> None:
    policy.init()
