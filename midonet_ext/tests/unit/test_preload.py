# SPDX-License-Identifier: Apache-2.0
"""Neutron's processes publish the event on which the policy is preloaded."""

from unittest import mock

from neutron import policy
from neutron import service
from neutron.conf import common
from neutron.server import api
from neutron_lib.callbacks import manager
from neutron_lib.callbacks import registry
from oslo_config import cfg
import pytest

from midonet_ext.common import startup


@pytest.fixture
def calls(monkeypatch):
    cfg.CONF.register_opts(common.core_opts)
    calls = mock.Mock()
    callbacks = manager.CallbacksManager()
    monkeypatch.setattr(registry, '_CALLBACK_MANAGER', callbacks)
    # With its real signature, so that a call which no longer fits fails.
    calls.attach_mock(mock.create_autospec(policy.init), 'load_policy')
    monkeypatch.setattr(policy, 'init', calls.load_policy)
    return calls


def test_a_worker_loads_the_policy_once_before_it_listens(calls):
    calls.start_rpc_listeners.return_value = []

    startup.prepare_server()
    startup.prepare_server()
    service.RpcWorker([calls]).start()

    assert calls.mock_calls == [
        mock.call.load_policy(),
        mock.call.start_rpc_listeners(),
    ]


def test_an_api_process_loads_the_policy_before_it_serves(calls, monkeypatch):
    monkeypatch.setattr(api.profiler, 'setup', mock.Mock())
    # Loading the application constructs the plugins.
    monkeypatch.setattr(
        api.config, 'load_paste_app', lambda _: startup.prepare_server()
    )

    api.api_server()

    assert calls.mock_calls == [mock.call.load_policy()]
