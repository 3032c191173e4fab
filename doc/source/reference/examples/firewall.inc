.. Recorded by "python -m midonet_ext.tests.api_examples".

Create a firewall rule:

.. code-block:: text

   POST /v2.0/fwaas/firewall_rules
   {"firewall_rule": {
      "action": "allow", "protocol": "tcp", "destination_port": "80"}}

   201 Created
   {"firewall_rule": {
      "id": "326cb80f-3d26-4441-8cfb-eceba8fd782a", "project_id": "admin",
      "name": "", "shared": false, "protocol": "tcp", "ip_version": 4,
      "source_ip_address": null, "destination_ip_address": null,
      "action": "allow", "enabled": true, "revision_number": 0,
      "description": "", "created_at": "2026-12-26T21:38:09Z",
      "updated_at": "2026-12-26T21:38:09Z", "tenant_id": "admin",
      "source_port": null, "destination_port": "80",
      "firewall_policy_id": null, "tags": []}}

Change a firewall rule:

.. code-block:: text

   PUT /v2.0/fwaas/firewall_rules/326cb80f-3d26-4441-8cfb-eceba8fd782a
   {"firewall_rule": {"name": "http"}}

   200 OK
   {"firewall_rule": {
      "id": "326cb80f-3d26-4441-8cfb-eceba8fd782a", "project_id": "admin",
      "name": "http", "shared": false, "protocol": "tcp", "ip_version": 4,
      "action": "allow", "enabled": true, "revision_number": 1,
      "description": "", "created_at": "2026-12-26T21:38:09Z",
      "updated_at": "2026-12-26T21:38:09Z", "tenant_id": "admin",
      "source_ip_address": null, "destination_ip_address": null,
      "source_port": null, "destination_port": "80",
      "firewall_policy_id": null, "tags": []}}

List firewall rules:

.. code-block:: text

   GET /v2.0/fwaas/firewall_rules?fields=id&fields=name

   200 OK
   {"firewall_rules": [
      {"id": "1d6f3af4-3b15-435b-b658-d65351a7c5b6",
       "name": "default ingress ipv4"},
      {"id": "326cb80f-3d26-4441-8cfb-eceba8fd782a", "name": "http"},
      {"id": "71877084-a36c-4388-9ea8-a708e5ecd9a6",
       "name": "default ingress ipv6"},
      {"id": "9f2b73f1-9026-4af9-b15f-bcf91c334d8b",
       "name": "default egress ipv6"},
      {"id": "b40b9529-73c5-4d02-861a-442c1a2925e2",
       "name": "default egress ipv4"}]}

Show a firewall rule:

.. code-block:: text

   GET /v2.0/fwaas/firewall_rules/326cb80f-3d26-4441-8cfb-eceba8fd782a?fields=name

   200 OK
   {"firewall_rule": {"name": "http"}}

Create a firewall policy:

.. code-block:: text

   POST /v2.0/fwaas/firewall_policies
   {"firewall_policy": {}}

   201 Created
   {"firewall_policy": {
      "id": "c1b3f374-0791-4091-b736-f3e01d263847", "project_id": "admin",
      "name": "", "audited": false, "shared": false, "revision_number": 0,
      "description": "", "created_at": "2026-12-26T21:38:09Z",
      "updated_at": "2026-12-26T21:38:09Z", "tenant_id": "admin",
      "firewall_rules": [], "tags": []}}

Change a firewall policy:

.. code-block:: text

   PUT /v2.0/fwaas/firewall_policies/c1b3f374-0791-4091-b736-f3e01d263847
   {"firewall_policy": {"name": "web"}}

   200 OK
   {"firewall_policy": {
      "id": "c1b3f374-0791-4091-b736-f3e01d263847", "project_id": "admin",
      "name": "web", "audited": false, "shared": false,
      "revision_number": 1, "description": "",
      "created_at": "2026-12-26T21:38:09Z",
      "updated_at": "2026-12-26T21:38:10Z", "tenant_id": "admin",
      "firewall_rules": [], "tags": []}}

List firewall policies:

.. code-block:: text

   GET /v2.0/fwaas/firewall_policies?fields=id&fields=name

   200 OK
   {"firewall_policies": [
      {"id": "420fed1b-8b2d-4ae8-8192-e3deb2b867d1",
       "name": "default egress"},
      {"id": "c1b3f374-0791-4091-b736-f3e01d263847", "name": "web"},
      {"id": "c96405ea-9259-418a-aa97-a385b2430575",
       "name": "default ingress"}]}

Show a firewall policy:

.. code-block:: text

   GET /v2.0/fwaas/firewall_policies/c1b3f374-0791-4091-b736-f3e01d263847?fields=name

   200 OK
   {"firewall_policy": {"name": "web"}}

Put a rule in a policy:

.. code-block:: text

   PUT /v2.0/fwaas/firewall_policies/c1b3f374-0791-4091-b736-f3e01d263847/insert_rule
   {"firewall_rule_id": "326cb80f-3d26-4441-8cfb-eceba8fd782a"}

   200 OK
   {"id": "c1b3f374-0791-4091-b736-f3e01d263847", "project_id": "admin",
    "name": "web", "audited": false, "shared": false, "revision_number": 2,
    "description": "", "created_at": "2026-12-26T21:38:09Z",
    "updated_at": "2026-12-26T21:38:10Z", "tenant_id": "admin",
    "firewall_rules": ["326cb80f-3d26-4441-8cfb-eceba8fd782a"], "tags": []}

List a policy's rules:

.. code-block:: text

   GET /v2.0/fwaas/firewall_rules?firewall_policy_id=c1b3f374-0791-4091-b736-f3e01d263847&fields=name

   200 OK
   {"firewall_rules": [{"name": "http"}]}

Create a firewall group:

.. code-block:: text

   POST /v2.0/fwaas/firewall_groups
   {"firewall_group": {
      "ports": ["ab6cad19-7d17-4be2-b525-b87b41049f59"],
      "ingress_firewall_policy_id": "c1b3f374-0791-4091-b736-f3e01d263847"}}

   201 Created
   {"firewall_group": {
      "id": "da04e208-ed04-4476-91cb-efe997c01bef", "project_id": "admin",
      "name": "",
      "ingress_firewall_policy_id": "c1b3f374-0791-4091-b736-f3e01d263847",
      "admin_state_up": true, "status": "INACTIVE", "shared": false,
      "revision_number": 0, "description": "",
      "created_at": "2026-12-26T21:38:18Z",
      "updated_at": "2026-12-26T21:38:18Z", "tenant_id": "admin",
      "ports": ["ab6cad19-7d17-4be2-b525-b87b41049f59"],
      "egress_firewall_policy_id": null, "tags": [],
      "status_description": "No L3 agent runs its routers."}}

Change a firewall group:

.. code-block:: text

   PUT /v2.0/fwaas/firewall_groups/da04e208-ed04-4476-91cb-efe997c01bef
   {"firewall_group": {"name": "web"}}

   200 OK
   {"firewall_group": {
      "id": "da04e208-ed04-4476-91cb-efe997c01bef", "project_id": "admin",
      "name": "web",
      "ingress_firewall_policy_id": "c1b3f374-0791-4091-b736-f3e01d263847",
      "admin_state_up": true, "status": "INACTIVE", "shared": false,
      "revision_number": 1, "description": "",
      "created_at": "2026-12-26T21:38:18Z",
      "updated_at": "2026-12-26T21:38:18Z", "tenant_id": "admin",
      "ports": ["ab6cad19-7d17-4be2-b525-b87b41049f59"],
      "egress_firewall_policy_id": null, "tags": [],
      "status_description": "No L3 agent runs its routers."}}

List firewall groups:

.. code-block:: text

   GET /v2.0/fwaas/firewall_groups?fields=id&fields=name

   200 OK
   {"firewall_groups": [
      {"id": "1a0c9a02-bca9-41e1-8062-ee833678ee16", "name": "default"},
      {"id": "da04e208-ed04-4476-91cb-efe997c01bef", "name": "web"}]}

Show a firewall group:

.. code-block:: text

   GET /v2.0/fwaas/firewall_groups/da04e208-ed04-4476-91cb-efe997c01bef?fields=name

   200 OK
   {"firewall_group": {"name": "web"}}

Switch a group's log on:

.. code-block:: text

   PUT /v2.0/fwaas/firewall_groups/da04e208-ed04-4476-91cb-efe997c01bef/log
   {"log": {"enabled": true, "rate_limit": 20}}

   200 OK
   {"log": {"enabled": true, "rate_limit": 20, "entries": []}}

Read the log:

.. code-block:: text

   GET /v2.0/fwaas/firewall_groups/da04e208-ed04-4476-91cb-efe997c01bef/log

   200 OK
   {"log": {
      "enabled": true, "rate_limit": 20,
      "entries": [
        {"time": "2026-12-01T09:30:00Z", "action": "deny",
         "firewall_group_id": "da04e208-ed04-4476-91cb-efe997c01bef",
         "firewall_rule_id": null, "direction": "ingress",
         "router_id": "04d7eb8c-4eb3-42e1-b96f-2f0a111abb95",
         "protocol": "tcp", "source": "10.0.2.5", "source_port": 41022,
         "destination": "10.0.0.5", "destination_port": 22}]}}

Read a group's counters:

.. code-block:: text

   GET /v2.0/fwaas/firewall_groups/da04e208-ed04-4476-91cb-efe997c01bef/counters

   200 OK
   {"counters": [
      {"direction": "ingress",
       "firewall_policy_id": "c1b3f374-0791-4091-b736-f3e01d263847",
       "rule": {
         "id": "326cb80f-3d26-4441-8cfb-eceba8fd782a", "name": "http",
         "position": 1, "action": "allow"},
       "packets": 12, "bytes": 720},
      {"direction": "ingress",
       "firewall_policy_id": "c1b3f374-0791-4091-b736-f3e01d263847",
       "rule": {
         "id": null, "name": null, "position": null, "action": "deny"},
       "packets": 3, "bytes": 180},
      {"direction": "egress", "firewall_policy_id": null,
       "rule": {
         "id": null, "name": null, "position": null, "action": "deny"},
       "packets": 0, "bytes": 0}]}

Trace a connection:

.. code-block:: text

   GET /v2.0/fwaas/firewall_trace?source=10.0.2.5&destination=10.0.0.5&protocol=tcp&destination_port=80

   200 OK
   {"firewall_trace": {
      "outcome": "allow", "reason": "Each port on the way allows it.",
      "hops": [
        {"router": {
           "id": "04d7eb8c-4eb3-42e1-b96f-2f0a111abb95", "name": "edge"},
         "port_id": "05ef913f-35f9-41aa-959f-29ad9eb3cf06",
         "direction": "egress", "source": "10.0.2.5",
         "destination": "10.0.0.5", "destination_port": 80, "group": null,
         "group_status": null, "policy": null, "rule": null,
         "action": "allow"},
        {"router": {
           "id": "04d7eb8c-4eb3-42e1-b96f-2f0a111abb95", "name": "edge"},
         "port_id": "ab6cad19-7d17-4be2-b525-b87b41049f59",
         "direction": "ingress", "source": "10.0.2.5",
         "destination": "10.0.0.5", "destination_port": 80,
         "group": {
           "id": "da04e208-ed04-4476-91cb-efe997c01bef", "name": "web"},
         "group_status": "ACTIVE",
         "policy": {
           "id": "c1b3f374-0791-4091-b736-f3e01d263847", "name": "web"},
         "rule": {
           "id": "326cb80f-3d26-4441-8cfb-eceba8fd782a", "name": "http",
           "position": 1, "action": "allow"},
         "action": "allow"}]}}

Check a policy:

.. code-block:: text

   GET /v2.0/fwaas/firewall_policies/c1b3f374-0791-4091-b736-f3e01d263847/check

   200 OK
   {"check": {
      "hidden_rules": [
        {"rule": {
           "id": "50805dbe-1166-41e5-a17e-e3faeb4bc37a", "name": "late",
           "position": 2, "action": "deny"},
         "hidden_by": [
           {"id": "326cb80f-3d26-4441-8cfb-eceba8fd782a", "name": "http",
            "position": 1, "action": "allow"}]}],
      "complete": true}}

Take a rule out of a policy:

.. code-block:: text

   PUT /v2.0/fwaas/firewall_policies/c1b3f374-0791-4091-b736-f3e01d263847/remove_rule
   {"firewall_rule_id": "326cb80f-3d26-4441-8cfb-eceba8fd782a"}

   200 OK
   {"id": "c1b3f374-0791-4091-b736-f3e01d263847", "project_id": "admin",
    "name": "web", "audited": false, "shared": false, "revision_number": 4,
    "description": "", "created_at": "2026-12-26T21:38:09Z",
    "updated_at": "2026-12-26T21:38:24Z", "tenant_id": "admin",
    "firewall_rules": ["50805dbe-1166-41e5-a17e-e3faeb4bc37a"], "tags": []}

Delete a firewall group, once it has no ports:

.. code-block:: text

   DELETE /v2.0/fwaas/firewall_groups/da04e208-ed04-4476-91cb-efe997c01bef

   204 No Content

Delete a firewall policy:

.. code-block:: text

   DELETE /v2.0/fwaas/firewall_policies/c1b3f374-0791-4091-b736-f3e01d263847

   204 No Content

Delete a firewall rule:

.. code-block:: text

   DELETE /v2.0/fwaas/firewall_rules/326cb80f-3d26-4441-8cfb-eceba8fd782a

   204 No Content
