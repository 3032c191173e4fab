# SPDX-License-Identifier: Apache-2.0
"""Our reliance on the private parts of Neutron and its sister projects.

Upstream may change these parts in any release, and an override of a method
that is gone would silently never run. So each is listed here, and the lists
are compared with our source and with the installed upstream.
"""

import ast
import configparser
import functools
import importlib
import inspect
import pathlib
import pkgutil
import re
from unittest import mock

from neutron.api import api_common
from neutron.api import extensions
import pytest

import midonet_ext
from midonet_ext.common import startup
from midonet_ext.conf import service_plugins
from midonet_ext.conf import settings

PACKAGE = pathlib.Path(midonet_ext.__file__).parent
UPSTREAM = {'neutron', 'neutron_fwaas', 'neutron_lib', 'neutron_vpnaas'}
# The clients import no Neutron, and only Alembic can load a migration.
SKIPPED_FOLDERS = {'alembic_migrations', 'cli', 'dashboard', 'tests'}
NAMED_TUPLE_API = {'_asdict', '_fields', '_make', '_replace'}

# The private methods that we override, by the class that defines them, each
# with upstream's parameters.
OVERRIDDEN = {
    'neutron.agent.l3.agent:L3NATAgent': {
        '_process_router_if_compatible': 'self, router',
        '_process_router_update': 'self, rp, update',
        '_safe_router_removed': 'self, router_id',
    },
    'neutron.agent.l3.agent:L3NATAgentWithStateReport': {
        '_report_state': 'self',
    },
    'neutron.scheduler.dhcp_agent_scheduler:DhcpFilter': {
        '_get_active_agents': 'self, plugin, context, az_hints',
    },
    'neutron_fwaas.db.firewall.v2.firewall_db_v2:FirewallPluginDb': {
        '_check_fwgs_associated_with_policy_in_same_project': (
            'self, context, fwp_id, fwp_project_id'
        ),
        '_check_if_rules_shared_for_policy_shared': (
            'self, context, fwp_db, fwp'
        ),
        '_ensure_default_firewall_group': 'self, context, project_id',
        '_get_default_fwg_id': 'self, context, project_id',
        '_process_rule_for_policy': (
            'self, context, firewall_policy_id, firewall_rule_id, position'
        ),
        '_set_ports_for_firewall_group': 'self, context, fwg_ovo, fwg',
        '_set_rules_for_policy': 'self, context, fwp_ovo, fwp',
    },
    'neutron_fwaas.services.firewall.fwaas_plugin_v2:FirewallPluginV2': {
        '_ensure_update_firewall_group': 'self, context, fwg_id',
        '_ensure_update_firewall_policy': 'self, context, fwp_id',
        '_ensure_update_firewall_rule': 'self, context, fwr_id',
        '_is_supported_l2_port': 'self, context, port_id',
        '_validate_if_firewall_group_on_ports': (
            'self, context, firewall_group, id=None'
        ),
        '_validate_ports_for_firewall_group': (
            'self, context, project_id, fwg_ports'
        ),
    },
}
# The other private attributes that we use, by the class that we find them on.
# A method is listed with its parameters, and any other attribute with None.
USED = {
    'neutron.services.l3_router.service_providers.driver_controller:'
    'DriverController': {
        '_get_provider_for_create': 'self, context, router',
    },
    'neutron.agent.l3.agent:L3NATAgent': {
        '_queue': None,
    },
    'neutron.api.v2.base:Controller': {
        '_collection': None,
    },
    'neutron.services.l3_router.l3_router_plugin:L3RouterPlugin': {
        '_core_plugin': None,
        '_get_agent': 'self, context, id',
        '_notify_agents_router_rescheduled': (
            'self, context, router_id, old_agents, new_agents'
        ),
    },
    'neutron_fwaas.db.firewall.v2.firewall_db_v2:FirewallPluginDb': {
        '_get_firewall_rule': 'self, context, id',
    },
}


def is_private(name):
    return name.startswith('_') and not name.startswith('__')


def is_ours(cls):
    return cls.__module__.startswith('midonet_ext.')


def is_upstream(cls):
    return cls.__module__.partition('.')[0] in UPSTREAM


@functools.cache
def our_modules():
    paths = (path.relative_to(PACKAGE) for path in PACKAGE.rglob('*.py'))
    names = (
        '.'.join(['midonet_ext', *path.with_suffix('').parts])
        for path in sorted(paths)
        if SKIPPED_FOLDERS.isdisjoint(path.parts) and '_pb2' not in path.name
    )
    return [
        importlib.import_module(name.removesuffix('.__init__'))
        for name in names
    ]


def classes_in(module):
    return [
        value
        for value in vars(module).values()
        if isinstance(value, type) and value.__module__ == module.__name__
    ]


@functools.cache
def syntax_nodes(module_name):
    path = pathlib.Path(importlib.import_module(module_name).__file__)
    return list(ast.walk(ast.parse(path.read_text())))


@functools.cache
def overrides():
    """Map each overridden (class, name) to our classes that override it."""
    found = {}
    for module in our_modules():
        for cls in classes_in(module):
            # A mixin overrides what comes after it among a class's bases.
            for place, ours in enumerate(cls.__mro__):
                later = list(filter(is_upstream, cls.__mro__[place + 1 :]))
                for name in vars(ours) if is_ours(ours) else ():
                    base = next((b for b in later if name in vars(b)), None)
                    if base and is_private(name) and is_method(base, name):
                        path = f'{base.__module__}:{base.__qualname__}'
                        found.setdefault((path, name), set()).add(ours)
    return found


def is_method(cls, name):
    value = vars(cls)[name]
    return inspect.isroutine(value) or isinstance(value, property)


def parameters(cls, name):
    """Describe a method's parameters, such as 'self, context, id=None'."""
    method = getattr(cls, name)
    signature = inspect.signature(getattr(method, 'fget', method))
    return ', '.join(
        str(each.replace(annotation=each.empty))
        for each in signature.parameters.values()
    )


def without_names(description):
    """Keep the number, kinds and defaults of the parameters."""
    return re.sub(r'(?<![=\w])\w+', '_', description)


def names_defined_in(module_name):
    for node in syntax_nodes(module_name):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(getattr(node, 'ctx', None), ast.Store):
            yield getattr(node, 'attr', getattr(node, 'id', None))


def is_other_library(module, node):
    """Return whether the node names a module that is not upstream's."""
    value = vars(module).get(getattr(node, 'id', None))
    return inspect.ismodule(value) and (
        value.__name__.partition('.')[0] not in UPSTREAM
    )


def foreign_private_names(module):
    """Return the private names that a module uses, but has not defined."""
    homes = {module.__name__} | {
        base.__module__
        for cls in classes_in(module)
        for base in filter(is_ours, cls.__mro__)
    }
    used = set()
    for node in syntax_nodes(module.__name__):
        if isinstance(node, ast.Attribute):
            if not is_other_library(module, node.value):
                used.add(node.attr)
        elif isinstance(node, ast.ImportFrom) and (
            node.module.partition('.')[0] in UPSTREAM
        ):
            used.update(node.module.split('.'), (a.name for a in node.names))
    defined = {name for home in homes for name in names_defined_in(home)}
    return set(filter(is_private, used)) - defined - NAMED_TUPLE_API


def listed(table):
    return [(path, name) for path, names in table.items() for name in names]


def test_the_list_of_overrides_is_exact():
    """A method that upstream drops or renames is no longer found."""
    assert set(overrides()) == set(listed(OVERRIDDEN))


@pytest.mark.parametrize(('path', 'name'), listed(OVERRIDDEN))
def test_an_override_has_upstreams_parameters(path, name):
    upstream = parameters(pkgutil.resolve_name(path), name)
    assert upstream == OVERRIDDEN[path][name]
    for cls in overrides()[path, name]:
        assert without_names(parameters(cls, name)) == without_names(upstream)


def test_the_list_of_other_private_attributes_is_exact():
    found = set().union(*map(foreign_private_names, our_modules()))
    assert found == {name for _path, name in listed(USED)}


@pytest.mark.parametrize(('path', 'name'), listed(USED))
def test_a_private_attribute_that_we_use_is_unchanged(path, name):
    cls, expected = pkgutil.resolve_name(path), USED[path][name]
    if expected is not None:
        assert parameters(cls, name) == expected
    elif not hasattr(cls, name):
        assert re.search(rf'self\.{name} = ', inspect.getsource(cls))


def our_plugins():
    setup = configparser.ConfigParser()
    setup.read(PACKAGE.parent / 'setup.cfg')
    return dict(
        line.split(' = ')
        for group in ('neutron.core_plugins', 'neutron.service_plugins')
        for line in setup['entry_points'][group].strip().splitlines()
    )


class ServerPrepared(Exception):
    """Ends a constructor early, as its later steps need a running server."""


@pytest.mark.parametrize('name', our_plugins())
def test_each_plugin_prepares_the_server(name, monkeypatch):
    plugin = pkgutil.resolve_name(our_plugins()[name])
    if 'midonet_router' in getattr(plugin, 'required_service_plugins', ()):
        # Neutron always loads the two together.
        plugin = pkgutil.resolve_name(our_plugins()['midonet_router'])
    for base in filter(is_upstream, plugin.__mro__):
        if '__init__' in vars(base):
            monkeypatch.setattr(base, '__init__', lambda self: None)
    monkeypatch.setattr(extensions, 'append_api_extensions_path', mock.Mock())
    monkeypatch.setattr(settings, 'load', mock.Mock())
    monkeypatch.setattr(service_plugins, 'refuse_duplicates', mock.Mock())
    monkeypatch.setattr(
        startup, 'prepare_server', mock.Mock(side_effect=ServerPrepared)
    )
    with pytest.raises(ServerPrepared):
        # The plugin's own __new__ would subscribe it to Neutron's events.
        object.__new__(plugin).__init__()


@pytest.mark.parametrize(
    'name', sorted(our_plugins().keys() - {'agent_drain', 'lbaas'})
)
def test_neutron_finds_the_private_flags_for_paging(name):
    plugin = object.__new__(pkgutil.resolve_name(our_plugins()[name]))
    assert api_common.is_native_pagination_supported(plugin)
    assert api_common.is_native_sorting_supported(plugin)
