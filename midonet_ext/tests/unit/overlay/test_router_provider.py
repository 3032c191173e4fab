# SPDX-License-Identifier: Apache-2.0
"""A provider that is set up wrongly stops the server, and says why."""

import types

from oslo_config import cfg
import pytest

from midonet_ext.conf import sections
from midonet_ext.overlay import router_provider

OUR_PLUGIN = types.SimpleNamespace(midonet_provider=None)


def load(monkeypatch, plugin, *mechanism_drivers):
    ml2 = types.SimpleNamespace(mechanism_drivers=mechanism_drivers)
    monkeypatch.setattr(cfg, 'CONF', types.SimpleNamespace(ml2=ml2))
    # The class's own __new__ would subscribe it to Neutron's events.
    provider = object.__new__(router_provider.MidonetRouterProvider)
    provider.__init__(plugin)
    return provider


def test_it_needs_our_router_plugin(monkeypatch):
    with pytest.raises(sections.InvalidOption, match='plugin midonet_router'):
        load(monkeypatch, object(), 'midonet')


def test_it_needs_our_mechanism_driver(monkeypatch):
    with pytest.raises(sections.InvalidOption, match='driver midonet'):
        load(monkeypatch, OUR_PLUGIN, 'openvswitch')


def test_it_needs_the_name_that_the_worker_looks_for(monkeypatch):
    provider = load(monkeypatch, OUR_PLUGIN, 'midonet')
    provider.name = 'Midonet'
    with pytest.raises(sections.InvalidOption, match='the name midonet'):
        provider.install(controller=None)
