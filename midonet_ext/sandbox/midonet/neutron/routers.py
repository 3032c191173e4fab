# SPDX-License-Identifier: Apache-2.0
"""Translates routers, with their gateways and extra routes."""

from midonet_ext.sandbox.midonet.neutron import devices
from midonet_ext.sandbox.midonet.neutron import effects
from midonet_ext.sandbox.midonet.neutron import models
from midonet_ext.sandbox.midonet.neutron import translator
from midonet_ext.sandbox.midonet.neutron.state import find
from midonet_ext.sandbox.midonet.neutron.state import insert
from midonet_ext.sandbox.simulation.messages import Failure


class RouterTranslator(translator.Translator[models.Router]):
    """Builds a router.

    A PUT builds only how the new document differs from the stored one, so it
    does not repair an effect that is missing.
    """

    def create(self, new: models.Router) -> None:
        insert(self.table, new['id'], new)
        # MidoNet builds no routes from a POST.
        router: effects.VirtualRouter = {
            'admin_state_up': new['admin_state_up'],
            'snat_address': None,
            'extra_routes': [],
        }
        self._update_gateway(router, None, new)

    def update(self, old: models.Router, new: models.Router) -> None:
        self.table.put(new['id'], new)
        router = self.state.virtual_routers[new['id']].copy()
        router['admin_state_up'] = new['admin_state_up']
        self._update_gateway(router, old['gw_port_id'], new)
        self._update_routes(old, new)

    def delete(self, old: models.Router) -> None:
        state = self.state
        for port_id in state.ports_by_router.keys(old['id']):
            devices.delete_router_port(state, port_id)
        state.nat.discard(*state.nat_by_router.keys(old['id']))
        state.virtual_routers.delete(old['id'])
        self.table.delete(old['id'])

    def _update_gateway(
        self,
        router: effects.VirtualRouter,
        old_port_id: str | None,
        new: models.Router,
    ) -> None:
        """Store the router, link its first gateway, and switch its SNAT.

        Only deleting the gateway port removes the link.
        """
        state = self.state
        state.virtual_routers.put(new['id'], router)
        if new['gw_port_id'] is None:
            return
        port = find(state.ports, new['gw_port_id'])
        peer_id = effects.derived_id(port['id'], effects.GATEWAY_PEER)
        if old_port_id is None:
            self._link_gateway(new['id'], peer_id, port)
        peer = state.router_ports.get(peer_id)
        if peer is None or peer['router_id'] != new['id']:
            return
        (prefix,) = peer['addresses'].values()
        info = new['external_gateway_info']
        address = (
            prefix.partition('/')[0] if info and info['enable_snat'] else None
        )
        state.virtual_routers.put(
            new['id'], {**router, 'snat_address': address}
        )

    def _link_gateway(
        self, router_id: str, peer_id: str, port: models.Port
    ) -> None:
        if not port['fixed_ips']:
            raise Failure(500, 'The gateway port has no address.')
        fixed_ip = port['fixed_ips'][0]
        cidr = find(self.state.dhcps, fixed_ip['subnet_id'])['cidr']
        prefix = effects.with_length(fixed_ip['ip_address'], cidr)
        peer: effects.RouterPort = {
            'id': peer_id,
            'router_id': router_id,
            'is_gateway': True,
            'peer_id': port['id'],
            'mac': port['mac_address'],
            'tunnel_key': 0,
            'addresses': {fixed_ip['subnet_id']: prefix},
        }
        devices.add_router_port(self.state, peer)

    def _update_routes(self, old: models.Router, new: models.Router) -> None:
        router = self.state.virtual_routers[new['id']]
        before = set(map(_route_key, old['routes']))
        wanted = {_route_key(route): route for route in new['routes']}
        routes = [r for r in router['extra_routes'] if _route_key(r) in wanted]
        routes += [
            self._build_route(new['id'], route)
            for key, route in wanted.items()
            if key not in before
        ]
        self.state.virtual_routers.put(
            new['id'], {**router, 'extra_routes': routes}
        )

    def _build_route(
        self, router_id: str, route: models.Route
    ) -> effects.ExtraRoute:
        if not all(map(effects.is_ipv4, _route_key(route))):
            raise Failure(400, 'IPv6 is not routed.')
        for port in self.state.ports_by_router.values(router_id):
            for prefix in port['addresses'].values():
                if effects.contains(prefix, route['nexthop']):
                    return {**route, 'port_id': port['id']}
        raise Failure(
            400, f'No port of the router reaches {route["nexthop"]}.'
        )


def _route_key(route: models.Route) -> tuple[str, str]:
    return route['destination'], route['nexthop']
