# SPDX-License-Identifier: Apache-2.0
"""The sandbox's layer 2: a bridge for each network, a veth for each port.

All nodes share one network namespace, so no tunnel is needed.
"""

import hashlib
from typing import Any, Literal

from neutron.agent.linux import interface
from neutron.agent.linux import utils
from neutron_lib import constants
from neutron_lib.api.definitions import portbindings
from neutron_lib.plugins.ml2 import api

from midonet_ext.overlay import interface as overlay_interface
from midonet_ext.overlay import taps
from midonet_ext.sandbox import vms


class BindEverything(api.MechanismDriver):
    """A mechanism driver that binds every port and makes it active."""

    def initialize(self) -> None:
        pass

    @property
    def connectivity(self) -> Literal['l2']:
        return 'l2'

    def bind_port(self, context: api.PortContext) -> None:
        if not context.segments_to_bind:
            return
        context.set_binding(
            context.segments_to_bind[0]['id'],
            portbindings.VIF_TYPE_OTHER,
            {},
            status=constants.PORT_STATUS_ACTIVE,
        )


class VethDriver(interface.LinuxInterfaceDriver):
    """An interface driver that plugs a veth into its network's bridge."""

    def plug_new(
        self,
        network_id: str,
        port_id: str,
        device_name: str,
        mac_address: str,
        bridge: str | None = None,
        namespace: str = '',
        prefix: str | None = None,
        mtu: int | None = None,
    ) -> None:
        # A router's port can be on two nodes, as an HA router's are. Any
        # other is cut off at its old node, as on a real layer 2.
        node = self.conf.host if namespace.startswith('qrouter-') else ''
        place = hashlib.sha256(f'{node} {port_id}'.encode())
        utils.execute(
            vms.plug_command(
                network_id,
                place.hexdigest(),
                namespace,
                device_name,
                mac_address,
            )
        )

    def unplug(
        self,
        device_name: str,
        bridge: str | None = None,
        namespace: str = '',
        prefix: str | None = None,
    ) -> None:
        utils.execute(
            ['ip', '-n', namespace, 'link', 'delete', device_name],
            check_exit_code=False,
            log_fail_as_error=False,
        )

    def set_mtu(self, *args: object, **kwargs: object) -> None:
        """Do nothing: every link keeps the default MTU."""


class BridgedMidonetDriver(overlay_interface.MidonetInterfaceDriver):
    """The driver ``midonet``, with a bridge in place of MidoNet's agent."""

    def plug_new(
        self, network_id: str, port_id: str, *args: Any, **kwargs: Any
    ) -> None:
        super().plug_new(network_id, port_id, *args, **kwargs)
        utils.execute(vms.attach_command(network_id, taps.name(port_id)))
