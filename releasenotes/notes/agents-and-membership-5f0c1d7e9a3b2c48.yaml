---
features:
  - |
    With ``core_plugin = midonet``, MidoNet's hosts are listed among Neutron's
    agents, and the ``agent-membership`` API admits them to the overlay, from
    the ``neutron`` and ``openstack`` commands too.
  - |
    ``midonet-ext-manage`` shows the state of the link to the cluster, audits
    it, and adopts the members of an existing tunnel zone.
upgrade:
  - |
    Run ``neutron-db-manage upgrade heads``, and run
    ``neutron-periodic-workers`` on at least one server.
