# SPDX-License-Identifier: Apache-2.0
"""neutron-vpnaas with strongSwan, on a kernel that may lack ESP."""

import pathlib
import sys

from midonet_ext.sandbox import errors
from midonet_ext.sandbox import layout as sandbox_layout
from midonet_ext.sandbox import processes

_VPN = 'neutron_vpnaas.services.vpn'
_PLUGINS = pathlib.Path('/usr/lib/ipsec/plugins')
_LOADED = (
    'random nonce aes sha1 sha2 hmac kdf gmp openssl x509 pubkey pem '
    'socket-default stroke kernel-netlink'
)

PROVIDER = (
    f'VPN:strongswan:{_VPN}.service_drivers.ipsec.IPsecVPNDriver:default'
)
SERVER_CONFIG: sandbox_layout.Ini = {
    'service_providers': {'service_provider': PROVIDER}
}


def install_agent(layout: sandbox_layout.Layout) -> sandbox_layout.Ini:
    """Write the files that an agent needs, and return its options."""
    processes.find_program('ipsec', "Debian's strongswan-starter")
    rootwrap = processes.find_program('neutron-rootwrap', 'neutron')
    processes.find_program('neutron-vpn-netns-wrapper', 'midonet-ext[vpn]')
    if not (_PLUGINS / 'libstrongswan-kernel-libipsec.so').exists():
        raise errors.SandboxError("install Debian's libcharon-extra-plugins")
    # The higher number puts user space before the kernel.
    priorities = {**dict.fromkeys(_LOADED.split(), 1), 'kernel-libipsec': 2}
    layout.write(
        'etc/strongswan.d/charon/plugins.conf',
        ''.join(
            f'{name} {{\n load = {n}\n}}\n' for name, n in priorities.items()
        ),
    )
    # neutron-vpnaas runs nothing that rootwrap's filters do not allow.
    layout.write_ini(
        'etc/rootwrap.conf',
        {
            'DEFAULT': {
                'filters_path': f'{sys.prefix}/etc/neutron/rootwrap.d',
                'exec_dirs': f'{sys.prefix}/bin,/usr/sbin,/usr/bin,/sbin,/bin',
            }
        },
    )
    return {
        'DEFAULT': {'extension_drivers': 'firewall, midonet_ext_sandbox'},
        'agent': {
            'root_helper': f'env {rootwrap} {layout.path("etc/rootwrap.conf")}'
        },
        'vpnagent': {
            'vpn_device_driver': f'{_VPN}.device_drivers.strongswan_ipsec.'
            'StrongSwanDriver'
        },
        'strongswan': {'default_config_area': layout.path('etc/strongswan.d')},
    }
