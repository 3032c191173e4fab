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
upgrade:
  - |
    Run ``neutron-db-manage upgrade heads``, and upgrade every server, before you
    add the drivers to ML2's options.
