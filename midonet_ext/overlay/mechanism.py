# SPDX-License-Identifier: Apache-2.0
"""The ML2 mechanism driver ``midonet``.

Its hooks run in the API's transaction. They refuse what MidoNet cannot do and
mark what has changed, and none of them calls the cluster.
"""

from collections.abc import Collection, Sequence
from typing import Literal

from neutron.db import models_v2
from neutron.db import provisioning_blocks
from neutron.plugins.ml2 import db as ml2_db
from neutron.plugins.ml2 import driver_context
from neutron_lib import constants as n_const
from neutron_lib import context as n_context
from neutron_lib import worker as n_worker
from neutron_lib.api.definitions import portbindings
from neutron_lib.callbacks import events
from neutron_lib.callbacks import registry
from neutron_lib.callbacks import resources
from neutron_lib.db import api as db_api
from neutron_lib.plugins import directory
from neutron_lib.plugins.ml2 import api
from neutron_lib.utils import net
from oslo_config import cfg
from oslo_log import log as logging
import sqlalchemy as sa

from midonet_ext import constants
from midonet_ext.cluster import documents
from midonet_ext.conf import sections
from midonet_ext.conf import settings
from midonet_ext.overlay import hosts
from midonet_ext.overlay import limits
from midonet_ext.overlay import marks
from midonet_ext.overlay import rendering
from midonet_ext.overlay import router_marks
from midonet_ext.overlay import security_groups
from midonet_ext.overlay import tables
from midonet_ext.overlay import trunks
from midonet_ext.overlay import worker

LOG = logging.getLogger(__name__)

Key = documents.Key
Kind = documents.Kind

_PLAIN_ML2 = 'ml2', 'neutron.plugins.ml2.plugin.Ml2Plugin'
# A change of status alone changes these fields.
_STATUS_FIELDS = {'status', 'revision_number', 'updated_at'}
_VIF_DETAILS = {
    portbindings.CAP_PORT_FILTER: True,
    portbindings.VIF_DETAILS_CONNECTIVITY: portbindings.CONNECTIVITY_L2,
}


class MidonetMechanismDriver(api.MechanismDriver):
    """Carries the networks of the types ``midonet`` and ``uplink``."""

    def initialize(self) -> None:
        if cfg.CONF.core_plugin in _PLAIN_ML2:
            raise sections.InvalidOption(
                'DEFAULT',
                'core_plugin',
                'the mechanism driver midonet needs the core plugin midonet',
            )
        registry.subscribe(
            _mark_ports_of_subnet,
            resources.SUBNET,
            events.PRECOMMIT_DELETE_ASSOCIATIONS,
        )
        security_groups.subscribe()
        trunks.subscribe()
        router_marks.subscribe()
        options = rendering.Options.from_config()
        self._worker = worker.create(settings.load(cfg.CONF), options)

    def get_workers(self) -> list[n_worker.BaseWorker]:
        return [self._worker]

    @property
    def connectivity(self) -> Literal['l2']:
        return 'l2'

    def check_vlan_transparency(
        self, context: driver_context.NetworkContext
    ) -> None:
        """Refuse with the reason, where ML2 would answer 500."""
        _check_network(context)

    check_vlan_qinq = check_vlan_transparency

    def create_network_precommit(
        self, context: driver_context.NetworkContext
    ) -> None:
        _check_network(context)
        _mark(context, context, Kind.NETWORK)

    def update_network_precommit(
        self, context: driver_context.NetworkContext
    ) -> None:
        self.create_network_precommit(context)
        old_mtu = context.original.get('mtu')
        if _network_type(context) and context.current.get('mtu') != old_mtu:
            # Each port has the MTU among its DHCP options.
            session = context.plugin_context.session
            ports = sa.select(tables.Port.id).filter_by(
                network_id=context.current['id']
            )
            marks.add_selected(session, Kind.PORT, ports)

    def delete_network_precommit(
        self, context: driver_context.NetworkContext
    ) -> None:
        _mark(context, context, Kind.NETWORK)

    def create_subnet_precommit(
        self, context: driver_context.SubnetContext
    ) -> None:
        is_ipv4 = context.current['ip_version'] == n_const.IP_VERSION_4
        if _network_type(context.network) and not is_ipv4:
            limits.refuse(limits.IPV6_SUBNETS)
        _mark(context, context.network, Kind.SUBNET)

    def update_subnet_precommit(
        self, context: driver_context.SubnetContext
    ) -> None:
        _mark(context, context.network, Kind.SUBNET)

    delete_subnet_precommit = update_subnet_precommit

    def create_port_precommit(
        self, context: driver_context.PortContext
    ) -> None:
        _change_port(context, {})

    def update_port_precommit(
        self, context: driver_context.PortContext
    ) -> None:
        if _has_changed(context):
            _change_port(context, context.original)

    def update_port_postcommit(
        self, context: driver_context.PortContext
    ) -> None:
        """Nova waits for this event before it starts a live migration."""
        target = _migrating_to(context.current)
        is_new = target and target != _migrating_to(context.original)
        if (
            is_new
            and cfg.CONF.notify_nova_on_port_status_changes
            and _network_type(context.network)
            and (
                port := ml2_db.get_port(
                    context.plugin_context, context.current['id']
                )
            )
        ):
            directory.get_plugin().nova_notifier.notify_port_active_direct(
                port
            )

    def delete_port_precommit(
        self, context: driver_context.PortContext
    ) -> None:
        if _network_type(context.network):
            _mark_port(context, {})

    def bind_port(self, context: driver_context.PortContext) -> None:
        for each in context.segments_to_bind:
            # MidoNet binds an edge router's end of the port, and Nova no tap.
            if each[api.NETWORK_TYPE] == constants.TYPE_UPLINK:
                context.set_binding(
                    each[api.ID], portbindings.VIF_TYPE_OTHER, {}
                )
        segment = _overlay_segment(context.segments_to_bind)
        vnic_type = context.current[portbindings.VNIC_TYPE]
        if not segment or vnic_type != portbindings.VNIC_NORMAL:
            return
        with db_api.CONTEXT_READER.using(context.plugin_context) as session:
            found = hosts.resolve(session.connection(), [context.host])
        if problem := found[context.host].problem:
            LOG.warning(
                'Not binding port %s: %s', context.current['id'], problem
            )
        else:
            context.set_binding(
                segment[api.ID], portbindings.VIF_TYPE_TAP, dict(_VIF_DETAILS)
            )

    def filter_hosts_with_segment_access(
        self,
        context: n_context.Context,
        segments: Sequence[limits.Resource],
        candidate_hosts: Collection[str],
        agent_getter: object,
    ) -> set[str]:
        """Keep agents' work on MidoNet networks to the admitted hosts.

        Unless every driver answers this, ML2 asks none, and so it would stop
        checking the hosts of Open vSwitch's networks too.
        """
        if not _overlay_segment(segments):
            return set()
        with db_api.CONTEXT_READER.using(context) as session:
            found = hosts.resolve(session.connection(), candidate_hosts)
        return {name for name, match in found.items() if match.host_id}


def _network_type(network: driver_context.NetworkContext) -> str | None:
    """Return a network's type, if it is one of MidoNet's."""
    types = (each[api.NETWORK_TYPE] for each in network.network_segments)
    return next((t for t in types if t in constants.NETWORK_TYPES), None)


def _overlay_segment(
    segments: Sequence[limits.Resource],
) -> limits.Resource | None:
    return next(
        (s for s in segments if s[api.NETWORK_TYPE] == constants.TYPE_MIDONET),
        None,
    )


def _mark(
    context: driver_context.NetworkContext | driver_context.SubnetContext,
    network: driver_context.NetworkContext,
    kind: Kind,
) -> None:
    if _network_type(network):
        key = Key(kind, context.current['id'])
        marks.add(context.plugin_context.session, [key])


def _mark_port(
    context: driver_context.PortContext, original: limits.Resource
) -> None:
    """Mark a port, and its security groups if it is a trusted one.

    The worker finds a port's groups in its document, and a trusted port's
    document has none.
    """
    groups = {
        Key(Kind.SECURITY_GROUP, group_id)
        for port in (context.current, original)
        if port and net.is_port_trusted(port)
        for group_id in port.get('security_groups') or ()
    }
    key = Key(Kind.PORT, context.current['id'])
    marks.add(context.plugin_context.session, [key, *groups])


def _mark_ports_of_subnet(
    resource: str, event: str, trigger: object, payload: events.DBEventPayload
) -> None:
    """Deleting a subnet removes ports' addresses, with no port update."""
    session, address = payload.context.session, models_v2.IPAllocation
    ports = sa.select(address.port_id).where(
        address.subnet_id == payload.resource_id,
        tables.is_on_midonet(address.network_id),
    )
    marks.add_selected(session, Kind.PORT, ports)


def _check_network(context: driver_context.NetworkContext) -> None:
    if _network_type(context):
        limits.refuse(
            limits.of_network(
                context.current,
                context.original or {},
                context.network_segments,
            )
        )


def _has_changed(context: driver_context.PortContext) -> bool:
    new, old = context.current, context.original
    fields = (new.keys() | old.keys()) - _STATUS_FIELDS
    return any(new.get(field) != old.get(field) for field in fields)


def _change_port(
    context: driver_context.PortContext, original: limits.Resource
) -> None:
    if not (network_type := _network_type(context.network)):
        return
    port, plugin_context = context.current, context.plugin_context
    limits.refuse(limits.of_port(port, original, network_type))
    old_groups = original.get('security_groups') or ()
    if joined := set(port.get('security_groups') or ()).difference(old_groups):
        security_groups.check(plugin_context.session, joined)
    _mark_port(context, original)
    is_bound = context.vif_type == portbindings.VIF_TYPE_TAP
    is_newly_bound = (context.host, context.vif_type) != (
        original.get(portbindings.HOST_ID),
        original.get(portbindings.VIF_TYPE),
    )
    if is_bound and is_newly_bound:
        # Without this, a DHCP agent's report would make the port active.
        provisioning_blocks.add_provisioning_component(
            plugin_context,
            port['id'],
            resources.PORT,
            provisioning_blocks.L2_AGENT_ENTITY,
        )


def _migrating_to(port: limits.Resource | None) -> str | None:
    profile = (port or {}).get(portbindings.PROFILE) or {}
    return profile.get('migrating_to')
