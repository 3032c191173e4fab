# SPDX-License-Identifier: Apache-2.0
import time
from unittest import mock

from oslo_config import cfg
import oslo_messaging
import pytest

from midonet_ext.agent.service import agent as service_agent
from midonet_ext.common import rpc
from midonet_ext.conf import agent as agent_conf
from midonet_ext.runtime import timing
from midonet_ext.services.loadbalancer import kind

OUTAGE = 115


class Driverless(service_agent.ServiceAgent):
    kind = kind.KIND
    driver_namespace = 'none'
    default_drivers = []


@pytest.fixture
def make(tmp_path):
    def make(text=''):
        (tmp_path / 'agent.conf').write_text(text)
        conf = cfg.ConfigOpts()
        conf.register_opts([cfg.StrOpt('host'), *agent_conf.SERVICE_OPTS])
        conf([f'--config-file={tmp_path}/agent.conf'])
        return Driverless(conf)

    return make


def test_a_mistyped_option_is_warned_of(make, caplog):
    make('[DEFAULT]\nExtension_Drivers = f5')
    assert 'did you mean [DEFAULT] extension_drivers' in caplog.text


@pytest.mark.parametrize('is_answered', [True, False])
def test_it_syncs_soon_after_an_outage(make, skip_time, is_answered):
    def blocked_call(method, **arguments):
        skip_time(OUTAGE)
        if not is_answered:
            raise rpc.NoAnswer

    agent = make()
    agent._sync_requested = mock.Mock(**{'wait.side_effect': skip_time})
    agent._server = mock.Mock(**{'call.side_effect': blocked_call})
    try:
        rest = agent._sync()
    except rpc.NoAnswer:
        rest = 0
    agent._server.call.side_effect = lambda method, **arguments: None
    ended_at = time.monotonic()
    skip_time(rest)
    agent._sync()
    assert time.monotonic() - ended_at < timing.MAX_RETRY_DELAY


@pytest.mark.parametrize(('setting', 'pause'), [('', 1), ('9', 9)])
def test_the_brokers_pause_is_short_unless_set(
    tmp_path, monkeypatch, setting, pause
):
    line = setting and f'rabbit_interval_max = {setting}'
    (tmp_path / 'bus.conf').write_text(f'[oslo_messaging_rabbit]\n{line}')
    conf = cfg.ConfigOpts()
    conf([f'--config-file={tmp_path}/bus.conf'])
    # It connects only when it is first used.
    oslo_messaging.get_rpc_transport(conf, 'rabbit://127.0.0.1/')
    monkeypatch.setattr(cfg, 'CONF', conf)
    rpc.reconnect_promptly()
    assert conf.oslo_messaging_rabbit.rabbit_interval_max == pause
