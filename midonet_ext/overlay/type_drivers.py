# SPDX-License-Identifier: Apache-2.0
"""The ML2 type drivers ``midonet`` and ``uplink``.

MidoNet picks its own tunnel keys, so their segments have nothing to allocate.
"""

from typing import ClassVar

from neutron_lib import constants as n_const
from neutron_lib import exceptions as n_exc
from neutron_lib.plugins import utils as plugin_utils
from neutron_lib.plugins.ml2 import api
from oslo_config import cfg

from midonet_ext import constants
from midonet_ext._i18n import _
from midonet_ext.conf import sections

_TUNNEL_OVERHEAD = (
    n_const.VXLAN_ENCAP_OVERHEAD
    + n_const.IP_HEADER_LENGTH[n_const.IP_VERSION_4]
)


def overlay_mtu() -> int:
    """Return the largest MTU that a network of the type midonet can have."""
    physical: int = plugin_utils.get_deployment_physnet_mtu()
    path: int = cfg.CONF.ml2.path_mtu
    return min(physical, path or physical) - int(_TUNNEL_OVERHEAD)


class _TypeDriver(api.ML2TypeDriver):
    network_type: ClassVar[str]

    def get_type(self) -> str:
        return self.network_type

    def initialize(self) -> None:
        if constants.MECHANISM_DRIVER not in cfg.CONF.ml2.mechanism_drivers:
            raise sections.InvalidOption(
                'ml2',
                'mechanism_drivers',
                f'add midonet, for the type driver {self.network_type}',
            )

    def initialize_network_segment_range_support(self, *args: object) -> None:
        """There are no ranges."""

    def update_network_segment_range_allocations(self) -> None:
        """There are no ranges."""

    def is_partial_segment(self, segment: api.Segment) -> bool:
        return False

    def validate_provider_segment(self, segment: api.Segment) -> None:
        for key in api.PHYSICAL_NETWORK, api.SEGMENTATION_ID:
            if segment.get(key) not in (None, ''):
                raise n_exc.InvalidInput(
                    error_message=_(
                        'A network of the type %(type)s has no %(key)s'
                    )
                    % {'type': self.network_type, 'key': key}
                )

    def reserve_provider_segment(
        self, context: object, segment: api.Segment, filters: object = None
    ) -> api.Segment:
        return segment

    def allocate_tenant_segment(
        self, context: object, filters: object = None
    ) -> api.Segment:
        return {'network_type': self.network_type}

    def release_segment(self, context: object, segment: api.Segment) -> None:
        """Nothing was reserved."""


class MidonetTypeDriver(_TypeDriver):
    """Networks that MidoNet carries in its tunnels."""

    network_type = constants.TYPE_MIDONET

    def get_mtu(self, physical_network: str | None = None) -> int:
        return overlay_mtu()


class UplinkTypeDriver(_TypeDriver):
    """Physical networks between MidoNet's edge routers and the outside."""

    network_type = constants.TYPE_UPLINK

    def get_mtu(self, physical_network: str | None = None) -> int:
        return int(plugin_utils.get_deployment_physnet_mtu())
