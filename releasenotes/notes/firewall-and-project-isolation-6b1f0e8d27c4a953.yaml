---
security:
  - |
    A firewall rule that neutron-fwaas had stored with the port ``0``, as
    Terraform does to remove a port, was shown as "any port" but matched only
    port 0. A rule that denied such traffic let it pass. It now matches any
    port, whether it denies or allows. A port that was given to neutron-fwaas
    by an upper-case id was not guarded, and now is. Nodes take the corrected
    rules within 10 seconds of the servers' restart, and need no upgrade for
    it. To find these rules, query ``firewall_rules_v2`` for a
    ``source_port_range_max`` or ``destination_port_range_max`` of 0.
  - |
    The owner of a shared network could put another project's router port in a
    firewall group. That now gets 409, unless an admin asks. Groups that have
    such a port stay in force. ``neutron-status upgrade check`` lists them
    under "Firewall group ports"; take the port out with ``openstack firewall
    group unset --port``.
  - |
    A member of an F5 pool could have an address in another project's private
    subnet, and an F5 VIP could take over another project's address. Both now
    get 403. Existing ones keep serving until you delete them. ``neutron-status
    upgrade check`` lists them under "Load balancer members" and "Load balancer
    VIPs". The new policy rule ``create_pool:provider``, open by default,
    limits who may choose a provider. A provider of your own gets the same
    checks unless ``[lbaas] isolated_providers`` lists it.
  - |
    A project could create a pool on an external subnet, which the admin then
    could not delete. A pool now needs a subnet on which its creator could have
    a port. ``neutron-status upgrade check`` lists the existing ones under
    "Load balancer pools". They can still be read and deleted.
upgrade:
  - |
    Run ``neutron-db-manage upgrade heads``. It also works on a database that
    once ran networking-midonet, and after a failed try.
  - |
    A firewall rule with a port range that starts at 0, such as ``0:80``, is
    shown as that range, which is what is enforced. neutron-fwaas shows and
    enforces it as any port. ``neutron-status upgrade check`` lists these rules
    under "Firewall port ranges".
  - |
    A server refuses to start with two firewall plugins or two router plugins
    in ``service_plugins``, and an L3 agent with both ``firewall`` and
    ``fwaas_v2``. The error names the entry to remove.
  - |
    The F5 driver keeps its nodes in the partition ``Common``, so that pools
    and agents can share a member's address. Its user needs write access there.
    An upgraded agent creates each member anew once, which restarts the
    member's counters and health check.
features:
  - |
    Firewall rules can be listed by ``firewall_policy_id``, as the FWaaS
    dashboard does. Lists are paged in the database, and edits of unrelated
    policies and groups do not wait for each other.
fixes:
  - |
    Terraform can create firewall groups and remove a rule's port: a new group
    stays ``PENDING_CREATE`` until it is in force on all its routers, and the
    ports ``0`` and ``0:65535`` are accepted.
