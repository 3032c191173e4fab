# SPDX-License-Identifier: Apache-2.0
"""The ports that hold VIPs' addresses."""

import contextlib
import datetime

from neutron import neutron_plugin_base_v2
from neutron import policy
from neutron.db import models_v2
from neutron.ipam import exceptions as ipam_exc
from neutron_lib import context as n_context
from neutron_lib import exceptions as n_exc
from neutron_lib.db import api as db_api
from neutron_lib.db import standard_attr
from neutron_lib.plugins import directory
from neutron_lib.plugins import utils as plugin_utils
from oslo_utils import timeutils
import sqlalchemy as sa

from midonet_ext import exceptions
from midonet_ext.common import lbaas_fields
from midonet_ext.db.models import loadbalancer as models
from midonet_ext.services.loadbalancer import kind
from midonet_ext.services.loadbalancer.server import access
from midonet_ext.services.loadbalancer.server import editing

Context = n_context.Context

# This prefix of ``device_id`` tells our ports from other load balancers'.
DEVICE_PREFIX = 'midonet-vip-'
_ORPHAN_AGE = datetime.timedelta(minutes=10)


def _core() -> neutron_plugin_base_v2.NeutronPluginBaseV2:
    return directory.get_plugin()


def create(
    context: Context, vip: editing.Body, pool_subnet_id: str
) -> tuple[str, str]:
    """Create a VIP's port, and return its id and the VIP's address.

    Call this outside any transaction.
    """
    subnet = access.get_usable_subnet(context, vip['subnet_id'])
    port = {
        'project_id': vip['project_id'],
        'network_id': subnet['network_id'],
        'name': f'vip-{vip["id"]}',
        'admin_state_up': False,
        'fixed_ips': [{'subnet_id': subnet['id']}],
    }
    if vip['address']:
        port['fixed_ips'][0]['ip_address'] = vip['address']
    # A VIP gives no port that the caller could not have made.
    policy.enforce(context, 'create_port', dict(port))
    in_use = n_exc.IpAddressInUse(
        net_id=subnet['network_id'], ip_address=vip['address']
    )
    if vip['address'] and vip['address'] == subnet['gateway_ip']:
        raise in_use
    # So that an IPv6 VIP can serve IPv4 members, and the reverse.
    other = _core().get_subnet(context.elevated(), pool_subnet_id)
    if other['network_id'] == subnet['network_id'] and (
        other['ip_version'] != subnet['ip_version']
    ):
        port['fixed_ips'].append({'subnet_id': other['id']})
    port['device_owner'] = kind.PORT_OWNER
    port['device_id'] = DEVICE_PREFIX + vip['id']
    try:
        port = plugin_utils.create_port(_core(), context, {'port': port})
    except ipam_exc.IpAddressAlreadyAllocated:
        raise in_use from None
    address = next(
        fixed['ip_address']
        for fixed in port['fixed_ips']
        if fixed['subnet_id'] == subnet['id']
    )
    if problem := lbaas_fields.problem(address, 'address'):
        delete(context, port['id'])
        raise exceptions.InvalidRequest(reason=f'{problem}.')
    return port['id'], address


def delete(context: Context, port_id: str) -> None:
    with contextlib.suppress(n_exc.PortNotFound):
        _core().delete_port(context.elevated(), port_id)


def delete_orphans(context: Context) -> None:
    """Delete the ports that a crash has left with no VIP."""
    port, stamps = models_v2.Port, standard_attr.StandardAttribute
    with db_api.CONTEXT_READER.using(context) as session:
        orphans = session.scalars(
            sa.select(port.id)
            .join(stamps, stamps.id == port.standard_attr_id)
            .where(
                port.device_owner == kind.PORT_OWNER,
                port.device_id.startswith(DEVICE_PREFIX),
                port.id.not_in(sa.select(models.Vip.port_id)),
                stamps.created_at < timeutils.utcnow() - _ORPHAN_AGE,
            )
        ).all()
    for port_id in orphans:
        delete(context, port_id)
