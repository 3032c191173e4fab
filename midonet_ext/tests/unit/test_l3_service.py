# SPDX-License-Identifier: Apache-2.0
from unittest import mock

from midonet_ext.agent.l3 import service


def test_extensions_stop_before_the_slow_close_of_the_connection():
    parts = mock.Mock()
    # Neutron's constructor needs a whole agent's options.
    agent = service.L3Service.__new__(service.L3Service)
    vars(agent).update(
        manager=parts.agent, conn=parts.connection, tg=mock.Mock(), timers=[]
    )
    agent.stop()
    assert parts.mock_calls == [
        mock.call.agent.stop_extensions(),
        mock.call.connection.close(),
        mock.call.agent.stop(),
    ]
