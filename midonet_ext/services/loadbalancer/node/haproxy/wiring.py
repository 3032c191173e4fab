# SPDX-License-Identifier: Apache-2.0
"""A pool's network namespace, with its VIP's port in it."""

import ipaddress
import re

from neutron.agent.linux import interface
from neutron.agent.linux import ip_lib

from midonet_ext.services.loadbalancer.node import model

PREFIX = 'qlbaas-'

# An old copy may still hold the address, and haproxy cannot bind to one that
# is tentative or has been found twice.
_IPV6_SETTINGS = [
    'net.ipv6.conf.default.accept_dad=0',
    'net.ipv6.conf.default.accept_ra=0',
    'net.ipv6.ip_nonlocal_bind=1',
]

# An interface driver names a device by a prefix and the start of a port's id.
_PORT_DEVICE = re.compile(r'\S*[0-9a-f]{8}-[0-9a-f-]*')


def is_port_device(name: str) -> bool:
    """Return whether a network device belongs to a Neutron port.

    A namespace has other devices too, such as a tunnel module's tunl0.
    """
    return bool(_PORT_DEVICE.fullmatch(name))


class Namespace:
    """The network namespace in which one pool's haproxy runs."""

    def __init__(
        self, pool_id: str, interface_driver: interface.LinuxInterfaceDriver
    ) -> None:
        self.name = PREFIX + pool_id
        self._interfaces = interface_driver

    def plug(self, port: model.Port) -> str | None:
        """Make the namespace hold this port alone, with addresses and routes.

        Return the name of the port's device if it has just been plugged.
        """
        namespace = ip_lib.IPWrapper().ensure_namespace(self.name)
        name = self._interfaces.get_device_name(port)
        present = self._port_devices()
        for other in present - {name}:
            self._interfaces.unplug(other, namespace=self.name)
        if name not in present:
            if any(':' in address for address in port.addresses):
                ip_lib.sysctl(_IPV6_SETTINGS, self.name)
            self._interfaces.plug(
                port.network_id,
                port.id,
                name,
                port.mac_address,
                namespace=self.name,
                mtu=port.mtu,
            )
        elif port.mtu:
            self._interfaces.set_mtu(name, port.mtu, namespace=self.name)
        self._interfaces.init_l3(name, port.addresses, namespace=self.name)
        self._set_routes(namespace.device(name), port)
        return None if name in present else name

    def advertise_address(self, device: str, address: str) -> None:
        """Tell the network's other hosts that the address is here."""
        ip_lib.send_ip_addr_adv_notif(
            self.name, device, address, log_exception=False
        )

    def delete(self) -> None:
        if ip_lib.network_namespace_exists(self.name):
            for name in self._port_devices():
                self._interfaces.unplug(name, namespace=self.name)
            ip_lib.delete_network_namespace(self.name)

    def _port_devices(self) -> set[str]:
        devices = ip_lib.IPWrapper(self.name).get_devices()
        return {each.name for each in devices if is_port_device(each.name)}

    def _set_routes(self, device: ip_lib.IPDevice, port: model.Port) -> None:
        networks = [ipaddress.ip_interface(a).network for a in port.addresses]
        present = {
            route['cidr']: route['via']
            for version in {network.version for network in networks}
            for route in device.route.list_routes(version)
            if route['via']
        }
        for destination, hop in present.items() - port.routes.items():
            device.route.delete_route(destination, via=hop)
        for destination, hop in port.routes.items() - present.items():
            address = ipaddress.ip_address(hop)
            if address.is_unspecified:
                device.route.add_onlink_route(destination)
                continue
            # Neutron allows a gateway outside its subnet.
            if not any(address in network for network in networks):
                device.route.add_onlink_route(hop)
            device.route.add_route(destination, via=hop)
