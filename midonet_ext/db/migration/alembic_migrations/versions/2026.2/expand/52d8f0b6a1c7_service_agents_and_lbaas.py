# SPDX-License-Identifier: Apache-2.0
"""Add service agents' devices and bindings, and load balancers."""

from typing import Any

import sqlalchemy as sa

from midonet_ext.db.migration import tables

revision = '52d8f0b6a1c7'
down_revision = 'e41a6c2f90b8'

_DEVICE = 'midonet_service_devices.id'
_POOL = 'midonet_lb_pools.id'


def upgrade() -> None:
    _create_scheduler_tables()
    _create_resource_tables()
    tables.create(
        'midonet_lb_pool_monitors',
        _reference('pool_id', _POOL, 'CASCADE', primary_key=True),
        _reference('monitor_id', 'midonet_lb_monitors.id', primary_key=True),
        *_required(sa.BigInteger, 'created', 'changed'),
    )
    tables.create(
        'midonet_lb_pool_stats',
        _reference('pool_id', _POOL, 'CASCADE', primary_key=True),
        *_required(sa.BigInteger, 'bytes_in', 'bytes_out'),
        *_required(sa.BigInteger, 'total_connections', 'active_connections'),
        *_required(sa.String(255), 'last_reading'),
    )


def _create_scheduler_tables() -> None:
    tables.create(
        'midonet_service_devices',
        _key('id'),
        _reference('agent_id', 'agents.id', 'CASCADE'),
        *_required(sa.String(64), 'name', 'driver'),
        *_required(sa.Boolean, 'admin_state_up', 'retired'),
        *_required(sa.Integer, 'used', 'capacity'),
        *_required(sa.BigInteger, 'load'),
        sa.Column('error', sa.String(255)),
        sa.UniqueConstraint(
            'agent_id', 'name', name='uniq_midonet_service_devices0agent0name'
        ),
    )
    tables.create(
        'midonet_service_bindings',
        _key('resource_id'),
        *_required(sa.String(255), 'agent_type'),
        *_required(sa.String(64), 'driver'),
        *_required(sa.Text, 'zones'),
        _reference('device_id', _DEVICE, 'SET NULL', nullable=True),
        _reference('old_device_id', _DEVICE, 'SET NULL', nullable=True),
        *_required(sa.BigInteger, 'revision', 'placed', 'reported'),
        sa.Column('error', sa.String(255)),
    )
    tables.create(
        'midonet_drains',
        _reference('agent_id', 'agents.id', 'CASCADE', primary_key=True),
        *_required(sa.Integer, 'max_parallel'),
    )
    tables.create(
        'midonet_moves',
        _reference('source_id', 'agents.id', 'CASCADE', primary_key=True),
        _key('resource_id'),
        _key('cause'),
        *_required(sa.String(16), 'state'),
        sa.Column('target_id', sa.String(36)),
        sa.Column('reason', sa.Text),
        *_required(sa.DateTime, 'changed_at'),
    )
    tables.create(
        'midonet_counters',
        sa.Column('name', sa.String(64), primary_key=True),
        sa.Column('resource', sa.String(64), primary_key=True),
        *_required(sa.BigInteger, 'value'),
    )


def _create_resource_tables() -> None:
    tables.create(
        'midonet_lb_pools',
        _reference(
            'id', 'midonet_service_bindings.resource_id', primary_key=True
        ),
        *_resource_columns(),
        *_required(sa.String(255), 'name', 'description'),
        _reference('subnet_id', 'subnets.id'),
        *_required(sa.String(32), 'protocol', 'lb_method'),
    )
    tables.create(
        'midonet_lb_vips',
        _key('id'),
        *_resource_columns(),
        *_required(sa.BigInteger, 'created', 'changed'),
        *_required(sa.String(255), 'name', 'description'),
        _reference('pool_id', _POOL, unique=True),
        _reference('subnet_id', 'subnets.id'),
        _reference('port_id', 'ports.id'),
        *_required(sa.String(64), 'address'),
        *_required(sa.String(32), 'protocol'),
        *_required(sa.Integer, 'protocol_port', 'connection_limit'),
        sa.Column('persistence', sa.String(32)),
        sa.Column('cookie_name', sa.String(1024)),
    )
    tables.create(
        'midonet_lb_members',
        _key('id'),
        *_resource_columns(),
        *_required(sa.BigInteger, 'created', 'changed'),
        _reference('pool_id', _POOL, 'CASCADE'),
        *_required(sa.String(64), 'address'),
        *_required(sa.Integer, 'protocol_port', 'weight'),
        *_required(sa.Boolean, 'healthy'),
        sa.UniqueConstraint(
            'pool_id',
            'address',
            'protocol_port',
            name='uniq_midonet_lb_members0pool0address0port',
        ),
    )
    tables.create(
        'midonet_lb_monitors',
        _key('id'),
        *_resource_columns(),
        *_required(sa.String(32), 'type'),
        *_required(sa.Integer, 'delay', 'timeout', 'max_retries'),
        *_required(sa.String(16), 'http_method'),
        *_required(sa.String(255), 'url_path'),
        *_required(sa.String(64), 'expected_codes'),
    )


def _key(name: str) -> sa.Column[str]:
    return sa.Column(name, sa.String(36), primary_key=True)


def _reference(
    name: str, target: str, ondelete: str | None = None, **options: Any
) -> sa.Column[str]:
    options.setdefault('nullable', False)
    key = sa.ForeignKey(target, ondelete=ondelete)
    return sa.Column(name, sa.String(36), key, **options)


def _required(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def _resource_columns() -> list[sa.Column[Any]]:
    return [
        sa.Column('project_id', sa.String(255), index=True),
        *_required(sa.Boolean, 'admin_state_up'),
    ]
