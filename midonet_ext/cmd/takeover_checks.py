# SPDX-License-Identifier: Apache-2.0
"""The steps that remain of a move from networking-midonet."""

from collections.abc import Iterator
from importlib import metadata

from neutron.conf.services import provider_configuration as provider_conf
from oslo_config import cfg
import sqlalchemy as sa

from midonet_ext import constants
from midonet_ext.cmd import enabled
from midonet_ext.db import head
from midonet_ext.db.models import membership as membership_models
from midonet_ext.overlay import inheritance
from midonet_ext.overlay import tables
from midonet_ext.overlay import type_drivers

_PACKAGE = 'midonet.neutron.'
_OLD_CORE_PLUGINS = 'midonet_v2', 'midonet_v2_ext'
_OLD_ROUTER_PLUGINS = 'midonet_l3', f'{_PACKAGE}services.l3.'
_OLD_SERVICE_PLUGINS = (
    'midonet_bgp',
    'midonet_gwdevice',
    'midonet_l2gw',
    'midonet_logging_resource',
    _PACKAGE,
)


def old_names(conf: cfg.ConfigOpts) -> Iterator[str]:
    """Yield a step for each thing that would keep a server from starting."""
    if any(metadata.distributions(name='networking-midonet')):
        yield 'Uninstall networking-midonet.'
    if (conf.core_plugin or '').startswith((*_OLD_CORE_PLUGINS, _PACKAGE)):
        yield f'In core_plugin, replace {conf.core_plugin} with midonet.'
    for name in conf.service_plugins:
        if name.startswith(_OLD_ROUTER_PLUGINS):
            yield f'In service_plugins, replace {name} with midonet_router.'
        elif name.startswith(_OLD_SERVICE_PLUGINS):
            yield f'Remove {name} from service_plugins.'
    for provider in _providers(conf):
        if f':{_PACKAGE}' in provider:
            yield f'Remove {provider} from service_provider.'


def remaining(
    conf: cfg.ConfigOpts, connection: sa.Connection
) -> Iterator[str]:
    """Yield the steps without which the cloud's changes reach no cluster."""
    if not enabled.uses_midonet(conf):
        yield 'Set core_plugin = midonet.'
    if not enabled.uses_overlay(conf):
        yield 'Add midonet to [ml2] mechanism_drivers.'
    yield from router_options(conf)
    is_migrated = head.is_migrated(connection)
    if not is_migrated:
        yield 'Run "neutron-db-manage upgrade heads".'
    memberships = sa.select(membership_models.Membership.id).limit(1)
    if not (is_migrated and connection.scalar(memberships)):
        yield 'Run "midonet-ext-manage adopt".'
    if not (is_migrated and inheritance.is_adopted(connection)):
        yield 'Run "midonet-ext-manage overlay adopt".'


def router_options(conf: cfg.ConfigOpts) -> Iterator[str]:
    """Yield the steps without which the routers cannot be changed."""
    if enabled.Plugin.ROUTER not in enabled.plugins(conf):
        yield 'Add midonet_router to service_plugins.'
    if not any(constants.ROUTER_PROVIDER_CLASS in p for p in _providers(conf)):
        line = constants.ROUTER_PROVIDER_LINE
        yield f'Add service_provider = {line}:default.'


def is_inherited(connection: sa.Connection) -> bool:
    """Return whether networking-midonet has left networks in the database."""
    networks = sa.select(tables.Segment.id).where(tables.IS_MIDONET_SEGMENT)
    return (
        sa.inspect(connection).has_table(tables.Binding.__tablename__)
        and inheritance.exists(connection)
        and bool(connection.scalar(networks.limit(1)))
    )


def advice(connection: sa.Connection) -> Iterator[str]:
    """Yield what is left to do while the cloud runs."""
    mtu, network = type_drivers.overlay_mtu(), tables.Network
    too_large = sa.select(sa.func.count()).where(
        network.mtu > mtu,
        tables.Segment.network_id == network.id,
        tables.Segment.network_type == constants.TYPE_MIDONET,
    )
    if count := connection.scalar(too_large):
        yield f'Lower the MTU of networks to {mtu} ({count} left).'
    if count := inheritance.count_mm_ctl_ports(connection):
        yield f'Keep mm-ctl installed while ports use it ({count} left).'


def _providers(conf: cfg.ConfigOpts) -> list[str]:
    provider_conf.register_service_provider_opts(conf)
    return list(conf.service_providers.service_provider)
