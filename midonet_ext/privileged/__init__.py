# SPDX-License-Identifier: Apache-2.0
"""What runs with privileges, in a daemon of its own."""

from oslo_privsep import capabilities
from oslo_privsep import priv_context

default = priv_context.PrivContext(
    __name__,
    cfg_section='privsep_midonet_ext',
    pypath=f'{__name__}.default',
    # CAP_SYS_ADMIN is for entering namespaces.
    capabilities=[capabilities.CAP_NET_ADMIN, capabilities.CAP_SYS_ADMIN],
)

processes = priv_context.PrivContext(
    __name__,
    cfg_section='privsep_midonet_ext_processes',
    pypath=f'{__name__}.processes',
    capabilities=[capabilities.CAP_KILL, capabilities.CAP_SYS_ADMIN],
)
