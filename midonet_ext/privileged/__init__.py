# SPDX-License-Identifier: Apache-2.0
"""The functions that need privileges, and the privsep daemons for them."""

from oslo_privsep import capabilities
from oslo_privsep import priv_context

# For nftables.
default = priv_context.PrivContext(
    __name__,
    cfg_section='privsep_midonet_ext',
    pypath=f'{__name__}.default',
    # CAP_SYS_ADMIN is for entering namespaces.
    capabilities=[capabilities.CAP_NET_ADMIN, capabilities.CAP_SYS_ADMIN],
)

# For starting and ending haproxy.
processes = priv_context.PrivContext(
    __name__,
    cfg_section='privsep_midonet_ext_processes',
    pypath=f'{__name__}.processes',
    capabilities=[capabilities.CAP_KILL, capabilities.CAP_SYS_ADMIN],
)
