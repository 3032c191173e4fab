# SPDX-License-Identifier: Apache-2.0
"""The commands learn from Neutron's options which plugins are on."""

import datetime
import types

from neutron.conf import common
from neutron.conf.agent.database import agentschedulers_db
from oslo_config import cfg
import pytest

from midonet_ext.cmd import enabled
from midonet_ext.cmd import manage_commands
from midonet_ext.cmd import metrics
from midonet_ext.cmd import service_health
from midonet_ext.db.models import inventory

Plugin = enabled.Plugin
SCHEDULER = 'midonet_ext.services.dhcp.scheduler.WeightScheduler'
THIRD_PARTY = """
from midonet_ext.inventory import mixin as inventory
from midonet_ext.services.dhcp import mixin as dhcp
from midonet_ext.services.drain import plugin

class WithHosts(inventory.MidonetAgentMixin): pass
class OnlyDhcp(dhcp.DhcpSchedulerMixin): pass
class Drain(plugin.DrainPlugin): pass
"""


@pytest.fixture
def options(tmp_path, monkeypatch):
    (tmp_path / 'third_party.py').write_text(THIRD_PARTY)
    monkeypatch.syspath_prepend(tmp_path)

    def read(lines):
        (tmp_path / 'neutron.conf').write_text(f'[DEFAULT]\n{lines}\n')
        conf = cfg.ConfigOpts()
        conf.register_opts(common.core_opts)
        agentschedulers_db.register_db_agentschedulers_opts(conf)
        conf([f'--config-file={tmp_path}/neutron.conf'])
        return conf

    return read


@pytest.mark.parametrize(
    ('lines', 'expected'),
    [
        ('core_plugin = midonet', [Plugin.MIDONET]),
        ('core_plugin = midonet_ext.plugin.MidonetPlugin', [Plugin.MIDONET]),
        ('core_plugin = third_party.WithHosts', [Plugin.MIDONET]),
        ('core_plugin = third_party.OnlyDhcp', []),
        ('core_plugin = ml2\n[midonet]\nusername = left over', []),
        ('[midonet]\nusername = admin', [Plugin.MIDONET]),
        ('service_plugins = router,firewall_v2,no.such.Plugin,', []),
        ('service_plugins = firewall,lbaas', [Plugin.FIREWALL, Plugin.LBAAS]),
        ('service_plugins = midonet_port_forwarding', [Plugin.ROUTER]),
        ('service_plugins = third_party.Drain', [Plugin.DRAIN]),
    ],
)
def test_the_plugins_that_are_on(options, lines, expected):
    assert enabled.plugins(options(lines)) == expected


def test_every_option_that_loads_our_code_is_named(options):
    conf = options(
        'core_plugin = third_party.OnlyDhcp\nservice_plugins = qos,lbaas\n'
        f'network_scheduler_driver = {SCHEDULER}'
    )
    assert enabled.options_that_load_us(conf) == [
        'core_plugin = third_party.OnlyDhcp',
        'service_plugins = lbaas',
        f'network_scheduler_driver = {SCHEDULER}',
    ]
    assert enabled.options_that_load_us(options('core_plugin = ml2')) == []


def test_each_plugins_worker_must_be_active(engine, lease):
    with engine.connect() as connection:
        facts, problems = service_health.check_workers(
            connection, [Plugin.MIDONET, Plugin.FIREWALL, Plugin.DRAIN]
        )
    assert facts['active_workers'] == {'sync': 'tester', 'drain': None}
    assert problems == ['no drain worker is active']


@pytest.mark.parametrize(
    ('plugins', 'needs_attention'),
    [('midonet_firewall', False), ('midonet_firewall,lbaas', True)],
)
def test_only_the_firewall_needs_no_job(
    engine, options, monkeypatch, plugins, needs_attention
):
    monkeypatch.setattr(cfg, 'CONF', options(f'service_plugins = {plugins}'))
    args = types.SimpleNamespace(forget=None, format='table')
    assert manage_commands.show_jobs(engine, args) is needs_attention


def test_a_mirror_that_was_switched_off_gives_no_metrics(engine):
    def names(*plugins):
        return {m.name for m in metrics.Collector(engine, plugins).collect()}

    assert 'midonet_hosts' in names()
    with engine.begin() as connection:
        connection.execute(
            inventory.MirrorState.__table__.update().values(
                mirrored_at=datetime.datetime(2020, 1, 1)
            )
        )
    stale = {'midonet_mirror_age_seconds', 'midonet_drift'}
    assert stale <= names(Plugin.MIDONET)
    assert stale.isdisjoint(names())
