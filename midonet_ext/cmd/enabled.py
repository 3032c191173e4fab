# SPDX-License-Identifier: Apache-2.0
"""Tell from Neutron's options which of our plugins are on."""

from collections.abc import Collection
import contextlib
import enum
import functools
from importlib import metadata

from neutron.conf.plugins.ml2 import config as ml2_conf
from oslo_config import cfg
from oslo_utils import importutils

from midonet_ext import constants
from midonet_ext.conf import midonet
from midonet_ext.services.loadbalancer import kind

_CORE_PLUGINS = 'neutron.core_plugins'
_SERVICE_PLUGINS = 'neutron.service_plugins'
_PACKAGE = 'midonet_ext.'


class Plugin(enum.StrEnum):
    """One of our plugins, by its name in ``neutron.conf``."""

    MIDONET = 'midonet'
    # The core plugin together with the mechanism driver midonet.
    OVERLAY = 'overlay'
    ROUTER = 'midonet_router'
    FIREWALL = 'midonet_firewall'
    LBAAS = 'lbaas'
    DRAIN = 'agent_drain'


# A class belongs to a plugin if it, or a base of it, is in this package.
_PACKAGES = {
    Plugin.ROUTER: f'{_PACKAGE}services.router.',
    Plugin.FIREWALL: f'{_PACKAGE}services.firewall.',
    Plugin.LBAAS: f'{_PACKAGE}services.loadbalancer.',
    Plugin.DRAIN: f'{_PACKAGE}services.drain.',
}
_WORKERS = {
    Plugin.MIDONET: constants.SYNC_LEASE,
    Plugin.OVERLAY: constants.OVERLAY_LEASE,
    Plugin.ROUTER: 'router',
    Plugin.LBAAS: kind.KIND.resource,
    Plugin.DRAIN: 'drain',
}


def plugins(conf: cfg.ConfigOpts) -> list[Plugin]:
    """Return the plugins that a server with these options loads."""
    modules = [
        module
        for name in conf.service_plugins
        for module in _our_modules(name, _SERVICE_PLUGINS)
    ]
    found = [
        plugin
        for plugin, package in _PACKAGES.items()
        if any(module.startswith(package) for module in modules)
    ]
    if not uses_midonet(conf):
        return found
    return [Plugin.MIDONET, *[Plugin.OVERLAY] * uses_overlay(conf), *found]


def uses_overlay(conf: cfg.ConfigOpts) -> bool:
    ml2_conf.register_ml2_plugin_opts(conf)
    return constants.MECHANISM_DRIVER in conf.ml2.mechanism_drivers


def uses_midonet(conf: cfg.ConfigOpts) -> bool:
    """Return whether the core plugin lists or admits MidoNet's hosts."""
    if not conf.core_plugin:
        # The command's files may hold only the sections that it needs.
        return has_midonet_section(conf)
    packages = f'{_PACKAGE}plugin', f'{_PACKAGE}inventory.'
    modules = _our_modules(conf.core_plugin, _CORE_PLUGINS)
    return any(module.startswith(packages) for module in modules)


def has_midonet_section(conf: cfg.ConfigOpts) -> bool:
    return midonet.GROUP in conf.list_all_sections()


def workers(enabled: Collection[Plugin]) -> list[str]:
    """Return the names of the leased workers that the plugins start."""
    return [name for plugin, name in _WORKERS.items() if plugin in enabled]


def options_that_load_us(conf: cfg.ConfigOpts) -> list[str]:
    """Return each option and value that makes a server run our code."""
    named = [
        ('core_plugin', conf.core_plugin, _CORE_PLUGINS),
        *(
            ('service_plugins', name, _SERVICE_PLUGINS)
            for name in conf.service_plugins
        ),
        ('network_scheduler_driver', conf.network_scheduler_driver, None),
    ]
    return [
        f'{option} = {name}'
        for option, name, group in named
        if name and _our_modules(name, group)
    ] + ['mechanism_drivers = midonet'] * uses_overlay(conf)


@functools.cache
def _entry_points(group: str) -> dict[str, str]:
    """Return the path of each entry point's class, by its name."""
    found = metadata.entry_points(group=group)
    return {each.name: each.value.replace(':', '.') for each in found}


def _our_modules(name: str, group: str | None) -> list[str]:
    """Return those modules of a class and of its bases that are ours.

    ``name`` is the class's path, or an entry point in ``group``.
    """
    path = _entry_points(group).get(name, name) if group else name
    modules = [path.rpartition('.')[0]]
    # Importing a plugin takes seconds, and only a third party's needs it.
    if not path.startswith((_PACKAGE, 'neutron.', 'neutron_fwaas.')):
        # A class that cannot be imported runs on no server either.
        with contextlib.suppress(Exception):
            bases = importutils.import_class(path).__mro__
            modules = [base.__module__ for base in bases]
    return [module for module in modules if module.startswith(_PACKAGE)]
