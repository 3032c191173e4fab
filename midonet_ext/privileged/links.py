# SPDX-License-Identifier: Apache-2.0
"""List and announce the network devices of a namespace."""

import contextlib
import errno
import pathlib
import socket

from neutron_lib import constants
import pyroute2
from pyroute2.netlink.rtnl import ifaddrmsg

from midonet_ext import privileged
from midonet_ext.common import netns

_NOTIFY_SETTINGS = 'ipv4/conf/{}/arp_notify', 'ipv6/conf/{}/ndisc_notify'


@privileged.default.entrypoint
def port_devices(namespace: str) -> list[str]:
    """Return the names of the devices that belong to Neutron ports."""
    with netns.entered(netns.path(namespace)):
        return list(_port_devices())


@privileged.default.entrypoint
def announce(namespace: str) -> None:
    """Send a gratuitous ARP or a neighbour advertisement for each address.

    The kernel does that whenever a device's MAC address is set. IPv6 addresses
    that were given up as duplicates are first added again. A namespace or a
    device that is deleted meanwhile has nothing to announce.
    """
    with contextlib.ExitStack() as stack:
        try:
            stack.enter_context(netns.entered(netns.path(namespace)))
        except OSError as error:
            # The last two come from a file whose namespace is unmounted.
            if error.errno in (errno.ENOENT, errno.EINVAL, errno.EACCES):
                return
            raise
        route = stack.enter_context(pyroute2.IPRoute())
        for name, index in _port_devices().items():
            for setting in _NOTIFY_SETTINGS:
                path = pathlib.Path('/proc/sys/net', setting.format(name))
                # IPv6 may be turned off.
                with contextlib.suppress(FileNotFoundError):
                    path.write_text('1')
            try:
                _reclaim_addresses(route, index)
                (link,) = route.link('get', index=index)
                route.link('set', index=index, address=link.get('address'))
            except pyroute2.NetlinkError as error:
                if error.code not in (errno.ENODEV, errno.EADDRNOTAVAIL):
                    raise


def _reclaim_addresses(route: pyroute2.IPRoute, index: int) -> None:
    """Add again the IPv6 addresses that were given up as duplicates.

    The old copy of a DHCP port still answers while the new one tests them.
    """
    for found in list(route.get_addr(family=socket.AF_INET6, index=index)):
        address = found.get('address')
        # Neutron lets a network's DHCP ports compete for the metadata address.
        if found['flags'] & ifaddrmsg.IFA_F_DADFAILED and (
            address != constants.METADATA_V6_IP
        ):
            same = {
                'index': index,
                'address': address,
                'prefixlen': found['prefixlen'],
            }
            route.addr('del', **same)
            route.addr('add', **same, flags=ifaddrmsg.IFA_F_NODAD)


def _port_devices() -> dict[str, int]:
    devices = socket.if_nameindex()
    return {name: i for i, name in devices if netns.is_port_device(name)}
