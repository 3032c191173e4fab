# SPDX-License-Identifier: Apache-2.0
"""The names by which MidoNet's agent knows DHCP options.

Neutron's users write dnsmasq's names. The agent has its own for most options,
and passes over one that it does not know.
"""

MTU = '26'

# The agent reads a number as a signed byte.
_NUMBERS = range(1, 128)
_SAME_NAMES = frozenset(
    {
        'bootfile-name',
        'config-file',
        'domain-search',
        'log-server',
        'nis-domain',
        'path-prefix',
        'root-path',
        'router',
        'static-route',
        'swap-server',
        'tftp-server-address',
        'time-offset',
        'user-class',
        # The agent passes over this one, but Neutron's API promises it.
        'server-ip-address',
    }
)
_NUMBERS_BY_NAME = {
    'netmask': '1',
    'dns-server': '6',
    'lpr-server': '9',
    'hostname': '12',
    'boot-file-size': '13',
    'domain-name': '15',
    'default-ttl': '23',
    'mtu': MTU,
    'broadcast': '28',
    'nis-server': '41',
    'ntp-server': '42',
    'netbios-ns': '44',
    'netbios-dd': '45',
    'netbios-nodetype': '46',
    'netbios-scope': '47',
    'lease-time': '51',
    'vendor-class': '60',
    'tftp-server': '66',
    'smtp-server': '69',
    'sip-server': '120',
    'classless-static-route': '121',
}


def name_in_midonet(name: str) -> str | None:
    """Return what to call an option, or None if MidoNet cannot offer it."""
    name = name.strip().lower().removeprefix('option:')
    if name.isascii() and name.isdecimal():
        return str(int(name)) if int(name) in _NUMBERS else None
    return name if name in _SAME_NAMES else _NUMBERS_BY_NAME.get(name)
