---
features:
  - |
    The service plugin ``lbaas`` and ``neutron-loadbalancer-agent`` run LBaaS
    v1 load balancers on haproxy and BIG-IP, placed by capacity, with failover.
  - |
    ``midonet_router`` places routers on the agents that run the extensions
    which they need. ``neutron-l3-agent-vpn`` runs neutron-vpnaas.
  - |
    ``openstack network agent drain`` empties a node, with the service plugin
    ``agent_drain``.
  - |
    ``openstack network agent membership onboard`` and ``replace`` admit hosts
    in bulk and after a re-install. A Horizon panel admits and removes them.
  - |
    ``midonet-ext-manage serve-metrics`` serves Prometheus metrics, and hosts'
    deaths and returns are sent as notifications.
