---
features:
  - |
    ``midonet-ext-sandbox up`` upgrades the database of an existing folder, and
    ``--database galera`` runs three Galera nodes behind haproxy.
upgrade:
  - |
    Run ``midonet-ext-sandbox up`` once on each existing sandbox folder. The
    drivers named ``midonet_ext_sandbox`` are found only inside a sandbox, so a
    program that reads its ``neutron.conf`` needs ``exec`` or ``openrc``.
  - |
    Some modules have moved, and their loggers' names with them, such as
    ``midonet_ext.common.runner`` to ``midonet_ext.runtime.runner``. The old
    import paths still work.
fixes:
  - |
    Memberships turn ``ACTIVE`` at the same rate in a zone of any size, and a
    request for too many is refused at once. A lagging Galera node does not
    answer with old memberships. The audit reports a member as gone only if the
    cluster says so.
