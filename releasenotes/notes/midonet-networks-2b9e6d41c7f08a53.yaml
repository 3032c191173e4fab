---
features:
  - |
    The ML2 mechanism driver ``midonet``, with the type drivers ``midonet`` and
    ``uplink``, carries networks, subnets, ports and security groups on MidoNet.
    The interface driver ``midonet`` plugs the DHCP, L3 and load balancer agents
    into those networks. A cloud that does not list the drivers sees no change.
  - |
    ``openstack network midonet object list``, ``midonet-ext-manage overlay
    status``, the metrics ``midonet_overlay_*`` and a host's page in Horizon
    show what is in force on MidoNet, and why the rest is not.
  - |
    MidoNet can run routers, with gateways, SNAT, extra routes and floating IPs.
    Choose its router provider by flavor, or as the default. Existing routers
    stay on their L3 agents.
  - |
    ``midonet-ext-manage overlay adopt`` takes over a cloud from
    networking-midonet, and ``neutron-status upgrade check`` names the steps that
    remain. ``overlay rebuild`` brings back a cluster that has lost data.
upgrade:
  - |
    Run ``neutron-db-manage upgrade heads``, and upgrade every server, before you
    add the drivers to ML2's options.
