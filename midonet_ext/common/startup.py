# SPDX-License-Identifier: Apache-2.0
"""What every plugin needs of the server process that loads it."""

from midonet_ext.common import preload
from midonet_ext.common import rpc


def prepare_server() -> None:
    """Have the policy preloaded, and the message bus reconnect promptly.

    Every plugin's constructor must call this, as any plugin may run without
    the others. Further calls change nothing.
    """
    preload.policy_in_each_worker()
    rpc.reconnect_promptly()
