# SPDX-License-Identifier: Apache-2.0
"""Names shared by the server and the clients."""

import enum
from typing import Final

AGENT_TYPE: Final = 'Midonet agent'
AGENT_BINARY: Final = 'midolman'

VERSION_TABLE: Final = 'alembic_version_midonet_ext'

SYNC_LEASE: Final = 'sync'
OVERLAY_LEASE: Final = 'overlay'
OVERLAY_DELIVERY_JOB: Final = 'deliver changes'

MECHANISM_DRIVER: Final = 'midonet'
# The ML2 network types that MidoNet carries.
TYPE_MIDONET, TYPE_UPLINK = NETWORK_TYPES = 'midonet', 'uplink'

PENDING: Final = 'PENDING'
ACTIVE: Final = 'ACTIVE'
ERROR: Final = 'ERROR'

ROUTER_PROVIDER: Final = 'midonet'
ROUTER_PROVIDER_CLASS: Final = (
    'midonet_ext.overlay.router_provider.MidonetRouterProvider'
)
# The value of the option service_provider.
ROUTER_PROVIDER_LINE: Final = (
    f'L3_ROUTER_NAT:{ROUTER_PROVIDER}:{ROUTER_PROVIDER_CLASS}'
)
# networking-midonet's VIF type, for which Nova runs mm-ctl.
VIF_TYPE_MM_CTL: Final = 'midonet'

DELIVERY_REST: Final = 'rest'
DELIVERY_IMPORTER: Final = 'importer'

# A host is gone if MidoNet no longer has it, but its membership is left.
UP, DOWN, GONE = HOST_STATES = 'up', 'down', 'gone'
# A deleted membership is REMOVING until its host is known to be out of the
# zone.
NOT_ADMITTED, REMOVING = 'NOT_ADMITTED', 'REMOVING'
HOST_MEMBERSHIPS = NOT_ADMITTED, PENDING, ACTIVE, ERROR, REMOVING
HOST_FINDINGS = (
    'address_missing',
    'member_dead',
    'member_gone',
    'other_zone',
    'unknown_member',
    'unreadable_host',
)
# The kinds of finding about the overlay's objects.
OBJECT_DIFFERENT, OBJECT_MISSING, OBJECT_UNKNOWN = OBJECT_FINDINGS = (
    'object_different',
    'object_missing',
    'object_unknown',
)


class ObjectKind(enum.StrEnum):
    """What the overlay sends to the cluster. Parents come first."""

    NETWORK = 'network'
    SUBNET = 'subnet'
    SECURITY_GROUP = 'security_group'
    RULE = 'security_group_rule'
    ROUTER = 'router'
    PORT = 'port'
    ROUTES = 'routes'
    FLOATING_IP = 'floating_ip'
    BINDING = 'binding'


# The API shows these as parts of the port or the router with the same id.
PART_KINDS = ObjectKind.BINDING.value, ObjectKind.ROUTES.value
SHOWN_KINDS = tuple(k.value for k in ObjectKind if k not in PART_KINDS)
OBJECT_STATUSES = ACTIVE, PENDING, ERROR
