---
features:
  - |
    ``midonet-ext-manage jobs``, and the metrics ``midonet_job_up`` and
    ``midonet_job_last_pass_timestamp_seconds``, show when each job of each
    worker last finished a pass. Add the alerts ``MidonetJobStopped`` and
    ``MidonetNoJobs`` from ``etc/alerts.yaml``.
  - |
    A server that cannot reach MidoNet hands the sync worker's lease to one
    that can.
upgrade:
  - |
    Upgrade all servers before the nodes. Jobs can show as stopped while a
    server that is not yet upgraded holds their lease.
  - |
    In our agents, and in servers that run our service plugins, the default of
    ``[oslo_messaging_rabbit] rabbit_interval_max`` is 1 second. A value that
    you set still applies.
fixes:
  - |
    Workers and agents resume within 10 seconds of an outage, and a lagging
    Galera node cannot stop a job. The L3 agent stops its extensions as soon
    as it gets SIGTERM.
