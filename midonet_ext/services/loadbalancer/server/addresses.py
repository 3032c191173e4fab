# SPDX-License-Identifier: Apache-2.0
"""Check the address of a member or a VIP that joins a pool."""

from collections.abc import Collection

from neutron.db import models_v2
import sqlalchemy as sa
from sqlalchemy import orm

from midonet_ext._i18n import _
from midonet_ext.db.models import loadbalancer as models
from midonet_ext.scheduler import bindings
from midonet_ext.services.loadbalancer.server import access
from midonet_ext.services.loadbalancer.server import errors


def check_member(
    session: orm.Session, pool: models.Pool, member: models.PoolMember
) -> None:
    """Refuse a member that the pool may not use, or its VIP cannot reach."""
    if _is_on_shared_device(session, pool):
        _check_allowed(session, pool, [member.address])
    if pool.vip:
        _check_reachable(session, pool.vip, [member.address])


def check_vip(
    session: orm.Session, pool: models.Pool, vip: models.Vip
) -> None:
    """Refuse a VIP that the pool may not have.

    The pool's members are checked too, as the VIP opens a way to them.
    """
    members = session.scalars(
        sa.select(models.PoolMember.address).filter_by(pool_id=pool.id)
    ).all()
    if _is_on_shared_device(session, pool):
        project_id = str(pool.project_id)
        if access.is_forbidden_vip(
            session.connection(), project_id, vip.subnet_id, vip.address
        ):
            raise errors.AddressNotAllowed(address=vip.address)
        _check_allowed(session, pool, members)
    _check_reachable(session, vip, members)


def _is_on_shared_device(session: orm.Session, pool: models.Pool) -> bool:
    state = bindings.states(session.connection(), [pool.id])[pool.id]
    return not access.is_isolated(state.driver)


def _check_allowed(
    session: orm.Session, pool: models.Pool, members: Collection[str]
) -> None:
    if forbidden := access.forbidden_members(
        session.connection(), str(pool.project_id), members
    ):
        raise errors.AddressNotAllowed(address=min(forbidden))


def _check_reachable(
    session: orm.Session, vip: models.Vip, members: Collection[str]
) -> None:
    """Refuse a member that the VIP could never serve."""
    own = session.scalars(
        sa.select(models_v2.IPAllocation.ip_address).filter_by(
            port_id=vip.port_id
        )
    ).all()
    families = {':' in address for address in own}
    for address in members:
        if address in own:
            reason = _('that is its own address')
        elif (':' in address) not in families:
            reason = _('its port has no address of that IP version')
        else:
            continue
        raise errors.MemberUnreachable(address=address, reason=reason)
