# SPDX-License-Identifier: Apache-2.0
"""What an operator can do about each of the audit's findings."""

from midonet_ext.common import resources

_REPAIRED = (
    'The overlay worker repairs it. If this lasts, run "midonet-ext-manage '
    'overlay status".'
)
_ADVICE = {
    'address_missing': (
        'Give the address back to the host. Or remove the membership, and '
        'admit the host with an address that it has.'
    ),
    'member_dead': (
        "Start the host's MidoNet agent. If the host was re-installed, hand "
        'the membership over to the new host.'
    ),
    'member_gone': (
        'Remove the membership to free its address, or hand it over to the '
        'host that replaces this one.'
    ),
    'object_different': _REPAIRED,
    'object_missing': _REPAIRED,
    'object_unknown': (
        'Neutron did not make it, and leaves it alone. Delete it in MidoNet, '
        'unless it is there on purpose.'
    ),
    'other_zone': (
        'Take the host out of that zone in MidoNet, unless it is there on '
        'purpose.'
    ),
    'protocol_mismatch': (
        'Correct tunnel_protocol, or change the zone with "midonet-ext-manage '
        'apply-tunnel-protocol".'
    ),
    'unknown_member': (
        'Admit the host with that address, or take it out of the zone in '
        'MidoNet.'
    ),
    'unreadable_host': (
        "Look for the cause in the logs of the host's MidoNet agent and of "
        "Neutron's sync worker."
    ),
    'zone_missing': (
        'The sync worker creates the zone. If this lasts, run '
        '"midonet-ext-manage status".'
    ),
}


def advise(kind: str, detail: str) -> resources.HostFinding:
    return {'kind': kind, 'detail': detail, 'advice': _ADVICE[kind]}
