---
features:
  - |
    ``midonet-ext-manage cleanup-node`` and ``cleanup-database`` list what the
    package leaves on a node, on its BIG-IPs and in the database, and remove it
    with ``--remove``. Follow "Removing the package" in the manual before you
    uninstall.
  - |
    The metrics ``midonet_pools``, ``midonet_pool_members``,
    ``midonet_firewall_groups`` and ``midonet_drains`` count those resources by
    status. ``etc/alerts.yaml`` has alert rules for them.
upgrade:
  - |
    ``midonet-ext-manage status`` and ``audit`` also exit with 1 for a dead or
    failing agent of this package, a failing device, a pool or a firewall group
    in ``ERROR``, and a blocked drain. ``status`` does so too if any plugin's
    worker is not active.
fixes:
  - |
    ``midonet-ext-manage status`` and ``audit`` work with ``core_plugin = ml2``,
    and report on the plugins that are on. ``jobs`` exits with 0 if the firewall
    is the only plugin.
  - |
    With ``core_plugin = ml2``, ``neutron-status upgrade check`` reports missing
    tables, and ignores a ``[midonet]`` section. The metrics leave out what the
    core plugin ``midonet`` stored before you switched it off.
