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
