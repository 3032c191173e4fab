# SPDX-License-Identifier: Apache-2.0
"""Binds ports to the interfaces of hosts."""

from midonet_ext.sandbox.midonet.neutron import effects
from midonet_ext.sandbox.midonet.neutron import models
from midonet_ext.sandbox.midonet.neutron.state import State
from midonet_ext.sandbox.midonet.neutron.state import find
from midonet_ext.sandbox.simulation.messages import Failure


def bind(state: State, port_id: str, host_id: str, interface: str) -> None:
    """Handle a request to bind a port."""
    find(state.store.hosts, host_id)
    _require_port(state, port_id)
    if host_id not in state.members_by_host:
        raise Failure(409, 'The host is in no tunnel zone.')
    if port_id in state.bindings:
        raise Failure(409, f'Port {port_id} is bound already.')
    if f'{host_id}/{interface}' in state.bindings_by_interface:
        raise Failure(409, f'Interface {interface} is bound already.')
    _put(state, port_id, {'hostId': host_id, 'interfaceName': interface})


def unbind(state: State, port_id: str) -> None:
    """Handle a request to unbind a port. A second one forgets the host."""
    _require_port(state, port_id)
    binding = state.bindings.get(port_id)
    drop(state, port_id)
    if binding:
        state.previous_hosts.put(port_id, binding['hostId'])


def bind_by_name(state: State, port_id: str, port: models.Port) -> None:
    """Bind as a Neutron port's binding fields say, if it has both."""
    name = port['binding:host_id']
    interface = (port['binding:profile'] or {}).get('interface_name')
    if name is None or interface is None:
        return
    hosts = state.hosts_by_name.keys(name)
    if not hosts:
        raise Failure(404, f'There is no Host called {name}.')
    if len(hosts) > 1:
        raise Failure(409, f'Several hosts are called {name}.')
    _put(state, port_id, {'hostId': hosts[0], 'interfaceName': interface})


def drop(state: State, port_id: str) -> None:
    """Forget a port's binding and its previous host."""
    state.previous_hosts.discard(port_id)
    if binding := state.bindings.get(port_id):
        state.bindings.delete(port_id)
        state.changed_hosts.add(binding['hostId'])


def _put(state: State, port_id: str, binding: effects.Binding) -> None:
    state.bindings.put(port_id, binding)
    state.changed_hosts.add(binding['hostId'])


def _require_port(state: State, port_id: str) -> None:
    if port_id not in state.router_ports:
        find(state.bridge_ports, port_id)
