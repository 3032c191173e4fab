# SPDX-License-Identifier: Apache-2.0
"""The interface driver ``midonet``, for the DHCP, L3 and service agents."""

import contextlib

from neutron.agent.linux import interface
from neutron.agent.linux import ip_lib
from neutron.privileged.agent.linux import ip_lib as privileged_ip

from midonet_ext.overlay import taps


class MidonetInterfaceDriver(interface.LinuxInterfaceDriver):
    """Plugs a port with a veth pair, whose outer end has the tap's name.

    MidoNet's agent wires that end once the port is bound to this host.
    """

    DEV_NAME_PREFIX = 'ns-'

    def plug_new(
        self,
        network_id: str,
        port_id: str,
        device_name: str,
        mac_address: str,
        bridge: str | None = None,
        namespace: str | None = None,
        prefix: str | None = None,
        mtu: int | None = None,
    ) -> None:
        outer_name = taps.name(port_id)
        # The kernel takes its time over the devices of a deleted namespace.
        _delete(outer_name, None)
        outer, inner = ip_lib.IPWrapper().add_veth(
            outer_name, device_name, namespace2=namespace
        )
        try:
            # The host itself must not be reachable from a project's network.
            outer.disable_ipv6()
            inner.link.set_address(mac_address)
            for end in outer, inner:
                if mtu:
                    end.link.set_mtu(mtu)
                end.link.set_up()
        except Exception:
            # The next attempt would take a half-made device for a whole one.
            _delete(outer_name, None)
            raise

    def unplug(
        self,
        device_name: str,
        bridge: str | None = None,
        namespace: str | None = None,
        prefix: str | None = None,
    ) -> None:
        _delete(device_name, namespace)

    def set_mtu(
        self,
        device_name: str,
        mtu: int,
        namespace: str | None = None,
        prefix: str | None = None,
    ) -> None:
        start_of_id = device_name.removeprefix(prefix or self.DEV_NAME_PREFIX)
        ip_lib.IPDevice(taps.name(start_of_id)).link.set_mtu(mtu)
        ip_lib.IPDevice(device_name, namespace).link.set_mtu(mtu)


def _delete(device_name: str, namespace: str | None) -> None:
    """Delete both ends of a pair, if it exists."""
    with contextlib.suppress(
        privileged_ip.NetworkInterfaceNotFound,
        privileged_ip.NetworkNamespaceNotFound,
    ):
        ip_lib.IPDevice(device_name, namespace).link.delete()
