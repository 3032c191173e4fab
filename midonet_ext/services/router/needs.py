# SPDX-License-Identifier: Apache-2.0
"""What a router needs of an L3 agent: extensions, and networks."""

import importlib

from neutron.db import models_v2
from neutron.db.models import l3 as l3_models
from neutron.objects import agent as agent_obj
from neutron_fwaas.common import fwaas_constants
from neutron_fwaas.db.firewall.v2 import models as fwaas_models
from neutron_lib import context as n_context
from neutron_lib.db import api as db_api
from neutron_lib.plugins import constants
from neutron_lib.plugins import directory
import sqlalchemy as sa

from midonet_ext.scheduler import reachability


def routers_by_extension() -> dict[str, sa.Select[str]]:
    """Return a query for the ids of the routers that need each extension.

    Only the extensions of services that this server runs are listed.
    """
    found = {}
    if firewall := directory.get_plugin(fwaas_constants.FIREWALL_V2):
        link = l3_models.RouterPort
        guarded = fwaas_models.FirewallGroupPortAssociation
        name = getattr(firewall, 'l3_agent_extension', 'fwaas_v2')
        found[name] = sa.select(link.router_id).join(
            guarded, guarded.port_id == link.port_id
        )
    if directory.get_plugin(constants.VPN):
        # neutron-vpnaas is optional.
        vpn = importlib.import_module('neutron_vpnaas.db.vpn.vpn_models')
        found['vpnaas'] = sa.select(vpn.VPNService.router_id)
    return found


def of_router(context: n_context.Context, router_id: str) -> set[str]:
    """Return the names of the extensions that a router needs."""
    with db_api.CONTEXT_READER.using(context) as session:
        return {
            name
            for name, routers in routers_by_extension().items()
            if session.scalar(
                routers.where(routers.selected_columns[0] == router_id).limit(
                    1
                )
            )
        }


def lacking(agent: agent_obj.Agent, needed: set[str]) -> set[str]:
    """Return those of the needed extensions that an agent does not run."""
    return needed.difference(agent.configurations.get('extensions', ()))


def links(
    execute: reachability.Execute, router_id: str
) -> list[reachability.Link]:
    """Return the networks and segments that a router's host must reach."""
    address, link = models_v2.IPAllocation, l3_models.RouterPort
    subnet_ids = (
        sa.select(address.subnet_id)
        .join(link, link.port_id == address.port_id)
        .where(link.router_id == router_id)
    )
    return reachability.links_of_subnets(execute, subnet_ids)
