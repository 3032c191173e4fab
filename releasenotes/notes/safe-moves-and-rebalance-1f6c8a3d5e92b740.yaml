---
features:
  - |
    ``openstack network agent rebalance`` evens out networks, routers and pools
    among the agents, for example after a node's maintenance.
  - |
    A drain sets a router or a pool up on the new node before it switches the
    traffic, and a legacy or HA router keeps its open connections. The preview
    warns if an HA router or a network will lose a copy, and ``undrain`` restores
    that copy.
  - |
    ``midonet-ext-sandbox up --production`` runs Open vSwitch, uWSGI and agents
    that are not root.
upgrade:
  - |
    Install ``conntrack`` beside this package's L3 agent, and ``nftables`` beside
    the load balancer agent. Without them a move still works, but it loses a
    router's connections, or pauses a pool for longer.
  - |
    With ``midonet_router``, a router on a host that does not reach one of its
    networks moves to a host that does. A router or a pool whose port cannot be
    bound shows ``ERROR``, with the reason.
fixes:
  - |
    Placement, failover and drains choose only hosts that reach a resource's
    networks. A move whose ports do not come up goes back.
  - |
    A drained DHCP server keeps its address, and one on a routed VLAN segment
    finishes draining. An HA router's old copy stays until VRRP runs on the new
    one.
