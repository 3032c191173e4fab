# SPDX-License-Identifier: Apache-2.0
"""Names shared by the server and the clients."""

from typing import Final

AGENT_TYPE: Final = 'Midonet agent'
AGENT_BINARY: Final = 'midolman'

SYNC_LEASE: Final = 'sync'

PENDING: Final = 'PENDING'
ACTIVE: Final = 'ACTIVE'
ERROR: Final = 'ERROR'

DELIVERY_REST: Final = 'rest'
DELIVERY_IMPORTER: Final = 'importer'
