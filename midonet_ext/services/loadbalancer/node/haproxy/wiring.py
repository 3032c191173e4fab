# SPDX-License-Identifier: Apache-2.0
"""A pool's network namespace, with its VIP's port in it."""

import ipaddress

from neutron.agent.common import utils as agent_utils
from neutron.agent.linux import interface
from neutron.agent.linux import ip_lib
from neutron_lib.utils import runtime
from oslo_config import cfg

from midonet_ext.agent import standby
from midonet_ext.common import netns
from midonet_ext.conf import sections
from midonet_ext.services.loadbalancer.node import model

PREFIX = 'qlbaas-'
# The pools' files are in this folder of state_path.
FOLDER = 'lbaas'

# An old copy may still hold the address, and haproxy cannot bind to one that
# is tentative or has been found twice.
_IPV6_SETTINGS = [
    'net.ipv6.conf.default.accept_dad=0',
    'net.ipv6.conf.default.accept_ra=0',
    'net.ipv6.ip_nonlocal_bind=1',
]


def interface_driver_class(
    conf: cfg.ConfigOpts,
) -> type[interface.LinuxInterfaceDriver]:
    try:
        found: type[interface.LinuxInterfaceDriver] = (
            runtime.load_class_by_alias_or_classname(
                agent_utils.INTERFACE_NAMESPACE, conf.interface_driver
            )
        )
    except ImportError:
        problem = f'cannot load {conf.interface_driver!r}'
        raise sections.InvalidOption(
            'DEFAULT', 'interface_driver', problem
        ) from None
    return found


class Namespace:
    """The network namespace in which one pool's haproxy runs."""

    def __init__(
        self, pool_id: str, interface_driver: interface.LinuxInterfaceDriver
    ) -> None:
        self.name = PREFIX + pool_id
        self._interfaces = interface_driver

    def plug(self, port: model.Port, muted: bool = False) -> str | None:
        """Make the namespace hold this port alone, with addresses and routes.

        Return the name of the port's device if it has just been plugged.
        With ``muted``, such a device is kept off the network.
        """
        namespace = ip_lib.IPWrapper().ensure_namespace(self.name)
        name = self._interfaces.get_device_name(port)
        present = self._port_devices()
        for other in present - {name}:
            self._interfaces.unplug(other, namespace=self.name)
        if name not in present:
            if any(':' in address for address in port.addresses):
                ip_lib.sysctl(_IPV6_SETTINGS, self.name)
            driver = self._interfaces
            (standby.MutingDriver(driver) if muted else driver).plug(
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

    def delete(self) -> None:
        if ip_lib.network_namespace_exists(self.name):
            for name in self._port_devices():
                self._interfaces.unplug(name, namespace=self.name)
            ip_lib.delete_network_namespace(self.name)
        standby.forget(self.name)

    def _port_devices(self) -> set[str]:
        devices = ip_lib.IPWrapper(self.name).get_devices()
        return set(filter(netns.is_port_device, (d.name for d in devices)))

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
