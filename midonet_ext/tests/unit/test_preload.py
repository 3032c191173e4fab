# SPDX-License-Identifier: Apache-2.0
from unittest import mock

from neutron import policy
from neutron import service
from neutron.conf import common
from neutron_lib.callbacks import manager
from neutron_lib.callbacks import registry
from oslo_config import cfg

from midonet_ext.common import preload


def test_a_worker_loads_the_policy_once_before_it_listens(monkeypatch):
    cfg.CONF.register_opts(common.core_opts)
    calls = mock.Mock()
    calls.start_rpc_listeners.return_value = []
    callbacks = manager.CallbacksManager()
    monkeypatch.setattr(registry, '_CALLBACK_MANAGER', callbacks)
    monkeypatch.setattr(policy, 'init', calls.load_policy)

    preload.policy_in_each_worker()
    preload.policy_in_each_worker()
    service.RpcWorker([calls]).start()

    assert calls.mock_calls == [
        mock.call.load_policy(),
        mock.call.start_rpc_listeners(),
    ]
