# SPDX-License-Identifier: Apache-2.0
"""How the L3 agent retries a router that an extension holds back."""

import threading
from unittest import mock

from neutron.agent.l3 import agent as stock
from neutron_lib.callbacks import exceptions as callback_exc
import pytest

from midonet_ext.agent import standby
from midonet_ext.agent.l3 import agent as l3_agent
from midonet_ext.tests import support

ROUTER = {'id': 'r1'}


def failure(error):
    cause = callback_exc.NotificationError('prepare', error)
    return callback_exc.CallbackFailure([cause])


def is_retrying():
    return 'retry router r1' in [each.name for each in threading.enumerate()]


@pytest.fixture
def process(monkeypatch):
    """Neutron's own processing of a router, which at first is held back."""
    held_back = failure(l3_agent.RouterNotPrepared('firewall'))
    process = mock.Mock(side_effect=held_back)
    monkeypatch.setattr(
        stock.L3NATAgent, '_process_router_if_compatible', process
    )
    monkeypatch.setattr(
        stock.L3NATAgent, '_safe_router_removed', mock.Mock(return_value=True)
    )
    return process


@pytest.fixture
def agent(process, monkeypatch, tmp_path):
    monkeypatch.setattr(standby, 'marker_folder', lambda: tmp_path)
    monkeypatch.setattr(l3_agent, '_RETRY_DELAY', 0.01)
    monkeypatch.setattr(l3_agent, '_LOST_RETRY_DELAY', 0.01)
    # Neutron's constructor needs a server and a whole agent's options.
    agent = object.__new__(l3_agent.L3Agent)
    vars(agent).update(
        _context=mock.Mock(),
        _retries={},
        _wired={'r1': False},
        l3_ext_manager=mock.Mock(),
        router_info={},
        routers_updated=mock.Mock(),
    )
    yield agent
    agent._cancel_retry('r1')
    support.eventually(lambda: not is_retrying())


def test_a_held_router_is_queued_until_it_is_processed(agent, process, caplog):
    for _ in range(2):
        agent._process_router_if_compatible(ROUTER)
    support.eventually(lambda: agent.routers_updated.call_count > 5)
    agent.routers_updated.assert_called_with(mock.ANY, ['r1'])
    assert caplog.messages == ['Router r1 waits for extension firewall']
    assert agent.is_wired(None, 'r1') is False

    process.side_effect = None
    agent._process_router_if_compatible(ROUTER)
    support.eventually(lambda: not is_retrying())
    assert agent.is_wired(None, 'r1') is True


def test_removing_a_held_router_ends_its_retries(agent):
    agent._process_router_if_compatible(ROUTER)
    assert is_retrying()
    assert agent._safe_router_removed('r1')
    support.eventually(lambda: not is_retrying())
    agent.l3_ext_manager.abandon_router.assert_called_once_with(mock.ANY, 'r1')
    assert agent.is_wired(None, 'r1') is None


def test_any_other_failure_is_left_to_neutron(agent, process):
    process.side_effect = failure(ValueError())
    with pytest.raises(callback_exc.CallbackFailure):
        agent._process_router_if_compatible(ROUTER)
    assert not is_retrying()
