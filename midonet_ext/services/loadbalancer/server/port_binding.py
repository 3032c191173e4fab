# SPDX-License-Identifier: Apache-2.0
"""Bind a VIP's port to the host of its pool, and to no other."""

import contextlib
import contextvars
from typing import NamedTuple

from neutron.plugins.ml2 import models as ml2_models
from neutron_lib import context as n_context
from neutron_lib import exceptions as n_exc
from neutron_lib.api.definitions import portbindings
from neutron_lib.callbacks import events
from neutron_lib.callbacks import exceptions as callback_exc
from neutron_lib.callbacks import registry
from neutron_lib.callbacks import resources
from neutron_lib.db import api as db_api
from neutron_lib.plugins import directory
import oslo_messaging
import sqlalchemy as sa
from sqlalchemy import orm

from midonet_ext._i18n import _
from midonet_ext.common import service_protocol
from midonet_ext.db.models import loadbalancer as models
from midonet_ext.moves import ports
from midonet_ext.scheduler import bindings
from midonet_ext.services.framework import service
from midonet_ext.services.loadbalancer import kind

Agent, Binding, Device = bindings.Agent, bindings.Binding, bindings.Device


class _Request(NamedTuple):
    host: str
    pool_id: str
    port_id: str


class _Outdated(n_exc.Conflict):
    """Aborts the port's update, if the agent's request has become outdated."""

    message = _('The pool or its VIP has moved.')


# The agent's request that this thread is serving.
_request: contextvars.ContextVar[_Request | None] = contextvars.ContextVar(
    'request', default=None
)


@registry.has_registry_receivers
class PortBindingEndpoint:
    """Serves the agents' requests to bind a VIP's port."""

    target = oslo_messaging.Target(version=service_protocol.VERSION)

    @db_api.retry_if_session_inactive()
    def bind_vip_port(
        self, context: n_context.Context, host: str, pool_id: str
    ) -> bool:
        """Bring the port up on a host. Return False if the pool has left."""
        with db_api.CONTEXT_WRITER.using(context) as session:
            is_hosted = bool(service.hosted_at(session, host, [pool_id]))
            port_id = session.scalar(
                sa.select(models.Vip.port_id).filter_by(pool_id=pool_id)
            )
            if not (is_hosted and port_id):
                return is_hosted
            request = _Request(host, pool_id, port_id)
            is_released = _is_still_current(
                session, request
            ) and ports.release(context, port_id, host)
        if is_released:
            ports.bind_released(context, port_id)
            return True
        changes = {'admin_state_up': True, portbindings.HOST_ID: host}
        token = _request.set(request)
        try:
            directory.get_plugin().update_port(
                context, port_id, {'port': changes}
            )
        except n_exc.PortNotFound:
            pass
        except callback_exc.CallbackFailure as failure:
            if any(isinstance(e, _Outdated) for e in failure.inner_exceptions):
                return False
            raise
        finally:
            _request.reset(token)
        return True

    @db_api.retry_if_session_inactive()
    def is_vip_port_up(
        self, context: n_context.Context, host: str, pool_id: str
    ) -> bool:
        """Return whether the port is active on a host."""
        with contextlib.suppress(ports.BindingFailed):
            return bool(ports.are_up(context, is_port_of(pool_id), host))
        return False

    @registry.receives(resources.PORT, [events.PRECOMMIT_UPDATE])
    def _refuse_outdated(
        self, *event: object, payload: events.DBEventPayload
    ) -> None:
        """Check the request again, in the transaction that changes the port.

        Neutron updates a port only in a transaction of its own, so the pool
        may have moved since the first check.
        """
        request = _request.get()
        if (
            request
            and request.port_id == payload.resource_id
            and not _is_still_current(payload.context.session, request)
        ):
            raise _Outdated()


def is_port_of(pool_id: str) -> sa.ColumnElement[bool]:
    """Return SQL that is true for the port of a pool's enabled VIP."""
    vip = sa.select(models.Vip.port_id).where(
        models.Vip.pool_id == pool_id, models.Vip.admin_state_up
    )
    is_its: sa.ColumnElement[bool] = ports.Port.id.in_(vip)
    return is_its


def misbound_pool_ids(session: orm.Session) -> list[str]:
    """Return the pools whose port is not bound where they are up."""
    port = ml2_models.PortBinding
    return list(
        session.scalars(
            sa.select(Binding.resource_id)
            .join(Device, Device.id == Binding.device_id)
            .join(Agent, Agent.id == Device.agent_id)
            .join(models.Vip, models.Vip.pool_id == Binding.resource_id)
            .join(port, port.port_id == models.Vip.port_id)
            .where(
                Binding.driver == kind.PLUGGING_DRIVER,
                Binding.reported >= Binding.revision,
                Binding.error.is_(None),
                models.Vip.admin_state_up,
                port.host != '',
                (sa.func.lower(port.host) != sa.func.lower(Agent.host))
                | port.vif_type.in_(ports.NOT_BOUND),
            )
            .order_by(Binding.resource_id)
        )
    )


def _is_still_current(session: orm.Session, request: _Request) -> bool:
    """Return whether the port is still the pool's, and the pool the host's.

    The locks keep the VIP and the pool where they are until the commit.
    """
    vip = sa.select(models.Vip.pool_id).filter_by(port_id=request.port_id)
    if session.scalar(vip.with_for_update()) != request.pool_id:
        return False
    bound = sa.select(Binding.device_id).filter_by(resource_id=request.pool_id)
    device_id = session.scalar(bound.with_for_update())
    host = session.scalar(
        sa.select(Agent.host)
        .join(Device, Device.agent_id == Agent.id)
        .where(Device.id == device_id)
    )
    return (host or '').lower() == request.host.lower()
