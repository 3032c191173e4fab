# SPDX-License-Identifier: Apache-2.0
"""The API's resources, as the server builds them and the clients read them."""

from typing import TYPE_CHECKING, TypedDict

from midonet_ext import _aliases


class Interface(TypedDict):
    """A network interface of a MidoNet host."""

    name: str
    ip_addresses: list[str]


class MidonetConfigurations(TypedDict):
    """The ``configurations`` field of a MidoNet agent."""

    interfaces: list[Interface]
    hostname: str
    tunnel_ip: str | None
    stale: bool


class Agent(TypedDict):
    """The fields of an agent that our clients read."""

    id: str
    agent_type: str
    host: str
    alive: bool
    admin_state_up: bool
    description: str | None
    # Agents of other types have other keys here.
    configurations: MidonetConfigurations


class MembershipRequest(TypedDict):
    """The fields that a caller gives to create a membership."""

    id: str
    ip_address: str


class Membership(MembershipRequest):
    """An item of ``/agent_memberships``."""

    status: str
    status_description: str | None


class AgentFinding(TypedDict):
    """An item of ``/agent_findings``."""

    kind: str
    agent_id: str | None
    host: str | None
    detail: str


class HostFinding(TypedDict):
    """A problem, and what an operator can do about it."""

    kind: str
    detail: str
    advice: str


class Host(TypedDict):
    """An item of ``/midonet_hosts``: a host together with its membership."""

    id: str
    # None if MidoNet no longer has the host.
    host: str | None
    description: str | None
    # One of constants.HOST_STATES.
    state: str
    stale: bool
    interfaces: list[Interface]
    # The name of another host, for each IPv4 address that one has too.
    shared_addresses: dict[str, str]
    # One of constants.HOST_MEMBERSHIPS.
    membership: str
    tunnel_ip: str | None
    status_description: str | None
    findings: list[HostFinding]
    # How many ports of MidoNet networks are bound to the host.
    bound_ports: int


class OverlayObject(TypedDict):
    """An item of ``/midonet_objects``: whether an object is in force."""

    id: str
    # One of constants.SHOWN_KINDS.
    kind: str
    name: str | None
    # One of constants.OBJECT_STATUSES.
    status: str
    status_description: str | None
    pending_since: str | None
    # These are None except for a port.
    host: str | None
    port_status: str | None
    port_status_description: str | None


class Cluster(TypedDict):
    """``/midonet_cluster``: how current Neutron's view of MidoNet is."""

    stale: bool
    # When the hosts were last listed, in ISO 8601. None if they never were.
    read_at: str | None
    # Why the latest listing failed.
    error: str | None
    # Those that concern no single host.
    findings: list[HostFinding]


class Named(TypedDict):
    """Any resource that a reply mentions."""

    id: str
    name: str | None


class PolicyRule(TypedDict):
    """A rule in a firewall policy. The closing deny has only an action."""

    id: str | None
    name: str | None
    # Counted from 1, disabled rules included.
    position: int | None
    action: str


class FirewallCounter(TypedDict):
    """What one rule of a firewall group has counted."""

    direction: str
    firewall_policy_id: str | None
    rule: PolicyRule
    packets: int
    bytes: int


class DeniedConnection(TypedDict):
    """An entry in a firewall group's log."""

    time: str
    action: str
    firewall_group_id: str
    # None for the closing deny.
    firewall_rule_id: str | None
    direction: str
    router_id: str
    protocol: str
    source: str
    source_port: int | None
    destination: str
    destination_port: int | None


class FirewallLog(TypedDict):
    """A firewall group's log of denied connections."""

    enabled: bool
    rate_limit: int
    entries: list[DeniedConnection]


class HiddenRule(TypedDict):
    """A rule that can never match, and the earlier rules that cause this."""

    rule: PolicyRule
    hidden_by: list[PolicyRule]


class PolicyCheck(TypedDict):
    """The outcome of a firewall policy's check."""

    hidden_rules: list[HiddenRule]
    complete: bool


class FirewallHop(TypedDict):
    """A traced connection at one port of a router."""

    router: Named
    port_id: str
    direction: str
    # As the rules see them, after any NAT so far.
    source: str
    destination: str
    destination_port: int | None
    # These are None if no group guards the port.
    group: Named | None
    group_status: str | None
    policy: Named | None
    rule: PolicyRule | None
    action: str


class FirewallTrace(TypedDict):
    """What becomes of a new connection."""

    outcome: str
    reason: str
    hops: list[FirewallHop]


if not TYPE_CHECKING:
    __getattr__ = _aliases.resolver(__name__)
