---
features:
  - |
    Horizon's panel *MidoNet Hosts* searches by a part of a name, an address or a
    subnet, admits many hosts after a preview, and has a page for each host. It
    says when its data is stale, and whether a change is in force.
  - |
    The new panel *Network Nodes* shows what each node hosts, and drains it.
  - |
    ``openstack network midonet host list`` and ``show`` search and explain the
    hosts, and ``openstack network agent drain list`` lists the drains.
upgrade:
  - |
    Upgrade Neutron's servers before Horizon. Then copy both files from
    ``midonet_ext/dashboard/enabled/`` to Horizon's ``local/enabled/``.
