# Example alert rules for the metrics of "midonet-ext-manage serve-metrics".
groups:
  - name: midonet-ext
    rules:
      - alert: MidonetMetricsBlind
        expr: midonet_database_up == 0 or absent(midonet_database_up)
        for: 5m
        annotations:
          summary: The exporter is down, or cannot read the database.
      - alert: MidonetJobStopped
        expr: midonet_job_up == 0
        for: 1m
        annotations:
          summary: >-
            The {{ $labels.worker }} worker's job "{{ $labels.name }}" finishes
            no passes.
      # Leave this one out if the firewall is the only plugin in use.
      - alert: MidonetNoJobs
        expr: absent(midonet_job_up) and on() midonet_database_up == 1
        for: 5m
        annotations:
          summary: No worker has run. Start neutron-periodic-workers.
      - alert: MidonetMirrorStale
        expr: midonet_mirror_age_seconds > 120
        annotations:
          summary: No poll of the cluster has succeeded for two minutes.
      - alert: MidonetMemberDead
        expr: midonet_drift{kind="member_dead"} > 0
        for: 5m
        annotations:
          summary: Admitted hosts are dead.
      - alert: MidonetDrift
        expr: midonet_drift{kind!~"not_admitted|member_dead"} > 0
        for: 15m
        annotations:
          summary: "The audit finds {{ $labels.kind }}."
      - alert: MidonetTasksStuck
        expr: midonet_task_backlog > 0
        for: 10m
        annotations:
          summary: Memberships are not reaching the cluster.
      - alert: MidonetOverlayBehind
        expr: midonet_overlay_backlog_age_seconds > 60
        for: 2m
        annotations:
          summary: >-
            Changes are not reaching the cluster. Run "midonet-ext-manage
            overlay status".
      - alert: MidonetOverlayError
        expr: midonet_overlay_objects{status="ERROR"} > 0
        for: 5m
        annotations:
          summary: >-
            Objects are not in force. "openstack network midonet object list
            --status ERROR" says why.
      - alert: MidonetExtensionFailing
        expr: midonet_extension_up == 0
        for: 5m
        annotations:
          summary: "{{ $labels.extension }} fails on {{ $labels.host }}."
      - alert: MidonetFirewallSlow
        expr: >
          rate(midonet_firewall_apply_seconds_sum[15m])
          / rate(midonet_firewall_apply_seconds_count[15m]) > 5
        annotations:
          summary: "Firewall changes take over 5 s on {{ $labels.host }}."
      - alert: MidonetNothingFits
        expr: increase(midonet_scheduling_failures_total[15m]) > 0
        annotations:
          summary: "No agent could take a {{ $labels.resource }}."
      - alert: MidonetFailover
        expr: increase(midonet_failovers_total[15m]) > 0
        annotations:
          summary: "A {{ $labels.resource }} was moved off a dead agent."
      - alert: MidonetPoolError
        expr: midonet_pools{status="ERROR"} > 0
        for: 5m
        annotations:
          summary: Pools are in ERROR. "midonet-ext-manage audit" lists them.
      - alert: MidonetFirewallError
        expr: midonet_firewall_groups{status="ERROR"} > 0
        for: 5m
        annotations:
          summary: >-
            Firewall groups are not enforced as written. "midonet-ext-manage
            audit" lists them.
      # In a large cloud, something may always be pending. Raise the 0 then.
      - alert: MidonetPoolsPending
        expr: sum(midonet_pools{status=~"PENDING_.*"}) > 0
        for: 15m
        annotations:
          summary: Changes to pools are not reaching their agents.
      - alert: MidonetFirewallPending
        expr: sum(midonet_firewall_groups{status=~"PENDING_.*"}) > 0
        for: 15m
        annotations:
          summary: Changes to firewall groups are not reaching their routers.
      # One failing member is its project's concern. Many suggest the network.
      - alert: MidonetMostMembersFailing
        expr: >
          sum(midonet_pool_members{status="INACTIVE"})
          > sum(midonet_pool_members{status="ACTIVE"})
        for: 10m
        annotations:
          summary: Most members of all pools fail their health checks.
      - alert: MidonetDrainBlocked
        expr: midonet_drains{status="BLOCKED"} > 0
        for: 5m
        annotations:
          summary: A drained agent has resources that no other agent can take.
      - alert: MidonetDrainSlow
        expr: midonet_drains{status="DRAINING"} > 0
        for: 1h
        annotations:
          summary: Resources have been moving off drained agents for an hour.
