# SPDX-License-Identifier: Apache-2.0
"""What ``up --overlay`` changes: the drivers, and the nodes' memberships."""

import ipaddress
from typing import TYPE_CHECKING

from midonet_ext import constants
from midonet_ext.cli import api
from midonet_ext.sandbox import layout
from midonet_ext.sandbox import processes
from midonet_ext.sandbox import vms
from midonet_ext.sandbox.components import vpn
from midonet_ext.sandbox.midonet import control

if TYPE_CHECKING:
    from openstack import proxy

_TUNNEL_NETWORK = ipaddress.IPv4Network('198.19.0.0/24')


def server_config(options: layout.Options) -> layout.Ini:
    ml2: dict[str, object] = {
        'mechanism_drivers': 'midonet',
        'type_drivers': 'midonet,uplink,flat,vxlan',
        'project_network_types': 'midonet',
        'extension_drivers': 'port_security',
    }
    providers = [f'{constants.ROUTER_PROVIDER_LINE}:default']
    providers += [vpn.PROVIDER] * options.vpn
    config: layout.Ini = {
        'ml2': ml2,
        'service_providers': {'service_provider': providers},
    }
    if not options.production:
        return config
    ml2['mechanism_drivers'] = 'openvswitch,midonet'
    ml2['type_drivers'] = 'midonet,uplink,flat,vlan'
    vrrp: dict[str, object] = {
        'l3_ha_network_type': 'vlan',
        'l3_ha_network_physical_name': 'physnet1',
    }
    return {'DEFAULT': vrrp, **config}


def has_midonet_nodes(options: layout.Options) -> bool:
    """A production sandbox's nodes serve only Open vSwitch's networks."""
    return options.overlay and bool(options.nodes) and not options.production


def admit_nodes(
    options: layout.Options,
    midonet: control.ControlClient,
    network: 'proxy.Proxy',
) -> None:
    """Make MidoNet hosts of the nodes and of the VMs' host, and admit them."""
    client = api.Client.over_sdk(network)
    names = *options.node_names, vms.HOST
    addresses = dict(
        zip(names, map(str, _TUNNEL_NETWORK.hosts()), strict=False)
    )
    ids = {
        midonet.add_host(name=name, addresses=[address])['id']: address
        for name, address in addresses.items()
    }
    processes.wait_until(
        lambda: len(client.hosts.get_all(id=list(ids))) == len(ids),
        "the nodes' hosts",
    )
    bodies = [{'id': host_id, 'ip_address': ids[host_id]} for host_id in ids]
    client.request('POST', '/agent_memberships', {'agent_memberships': bodies})
    processes.wait_until(
        lambda: (
            len(client.memberships.get_all(status=constants.ACTIVE))
            == len(names)
        ),
        "the nodes' memberships",
    )
