# SPDX-License-Identifier: Apache-2.0
import pytest

from midonet_ext.cluster import dhcp_options
from midonet_ext.overlay import limits


@pytest.mark.parametrize(
    'field', ['vlan_transparent', 'qinq', 'qos_policy_id']
)
def test_only_a_new_feature_of_a_network_is_refused(field):
    network, segments = {field: True}, [{}]
    assert limits.of_network(network, {}, segments)
    assert limits.of_network(network, network, segments) is None
    assert limits.of_network({field: False}, network, segments) is None


@pytest.mark.parametrize(
    ('protocol', 'ethertype', 'number'),
    [
        (None, 'IPv4', None),
        ('any', 'IPv4', None),
        ('TCP', 'IPv4', 6),
        ('112', 'IPv4', 112),
        ('icmp', 'IPv6', 58),
        ('icmpv6', 'IPv6', 58),
        # None would open the rule to every protocol.
        ('0', 'IPv4', 0),
        ('hopopt', 'IPv6', 0),
        ('unheard-of', 'IPv4', 0),
    ],
)
def test_a_protocols_number(protocol, ethertype, number):
    rule = {'protocol': protocol, 'ethertype': ethertype}
    assert limits.protocol_number(rule) == number
    assert bool(limits.of_rule(rule)) == (number == 0)


@pytest.mark.parametrize(
    ('typed', 'sent'),
    [
        (' Option:NTP-Server ', '42'),
        ('router', 'router'),
        ('066', '66'),
        ('0', None),
        ('128', None),
        ('\N{ARABIC-INDIC DIGIT SIX}', None),
        ('tag:ipxe,67', None),
    ],
)
def test_a_dhcp_options_name(typed, sent):
    assert dhcp_options.name_in_midonet(typed) == sent
