# SPDX-License-Identifier: Apache-2.0
"""Two plugins of one service stop the server."""

from neutron.conf import common as common_conf
from neutron.extensions import l3
from oslo_config import cfg
import pytest

from midonet_ext.conf import sections
from midonet_ext.conf import service_plugins
from midonet_ext.services.firewall.server import plugin as firewall
from midonet_ext.services.router import plugin as router

ROUTER = 'neutron.services.l3_router.l3_router_plugin.L3RouterPlugin'
FORWARDING = 'neutron.services.portforwarding.pf_plugin.PortForwardingPlugin'
FIREWALL = 'neutron_fwaas.services.firewall.fwaas_plugin_v2.FirewallPluginV2'


@pytest.fixture
def configure():
    cfg.CONF.register_opts(common_conf.core_opts)
    yield lambda *names: cfg.CONF.set_override('service_plugins', list(names))
    cfg.CONF.clear_override('service_plugins')


@pytest.mark.parametrize('rival_is_first', [False, True])
@pytest.mark.parametrize(
    ('name', 'rival', 'remedy'),
    [
        ('router', 'router', 'replace router with midonet_router'),
        ('router', 'port_forwarding', 'with midonet_port_forwarding'),
        ('router', 'conntrack_helper', 'with midonet_conntrack_helper'),
        ('router', ROUTER, f'remove {ROUTER}'),
        ('router', FORWARDING, f'remove {FORWARDING}'),
        ('firewall', 'firewall_v2', 'remove firewall_v2'),
        ('firewall', FIREWALL, f'remove {FIREWALL}'),
    ],
)
def test_a_rival_is_refused(configure, name, rival, remedy, rival_is_first):
    names = [f'midonet_{name}', rival]
    configure(*(names[::-1] if rival_is_first else names))
    plugin = (
        router.RouterPlugin if name == 'router' else firewall.FirewallPlugin
    )
    with pytest.raises(sections.InvalidOption) as refusal:
        plugin()
    assert f'beside midonet_{name}' in str(refusal.value)
    assert remedy in str(refusal.value)


def test_one_plugin_may_be_named_twice(configure):
    path = 'midonet_ext.services.router.plugin.RouterPlugin'
    configure('midonet_router', '', path, 'midonet_port_forwarding', 'qos')
    assert (
        service_plugins.refuse_duplicates(
            'midonet_router', router.RouterPlugin, l3.RouterPluginBase
        )
        is None
    )
