.. Recorded by "python -m midonet_ext.tests.api_examples".

Create a firewall rule:

.. code-block:: text

   POST /v2.0/fwaas/firewall_rules
   {"firewall_rule": {
      "action": "allow", "protocol": "tcp", "destination_port": "80"}}

   201 Created
   {"firewall_rule": {
      "id": "af9a92c6-7e50-480c-b022-0f561c478fb2", "project_id": "admin",
      "name": "", "shared": false, "protocol": "tcp", "ip_version": 4,
      "source_ip_address": null, "destination_ip_address": null,
      "action": "allow", "enabled": true, "revision_number": 0,
      "description": "", "created_at": "2026-12-29T20:55:48Z",
      "updated_at": "2026-12-29T20:55:48Z", "tenant_id": "admin",
      "source_port": null, "destination_port": "80",
      "firewall_policy_id": null, "tags": []}}

Change a firewall rule:

.. code-block:: text

   PUT /v2.0/fwaas/firewall_rules/af9a92c6-7e50-480c-b022-0f561c478fb2
   {"firewall_rule": {"name": "http"}}

   200 OK
   {"firewall_rule": {
      "id": "af9a92c6-7e50-480c-b022-0f561c478fb2", "project_id": "admin",
      "name": "http", "shared": false, "protocol": "tcp", "ip_version": 4,
      "action": "allow", "enabled": true, "revision_number": 1,
      "description": "", "created_at": "2026-12-29T20:55:48Z",
      "updated_at": "2026-12-29T20:55:48Z", "tenant_id": "admin",
      "source_ip_address": null, "destination_ip_address": null,
      "source_port": null, "destination_port": "80",
      "firewall_policy_id": null, "tags": []}}

List firewall rules:

.. code-block:: text

   GET /v2.0/fwaas/firewall_rules?fields=id&fields=name

   200 OK
   {"firewall_rules": [
      {"id": "7ba170b7-b2c0-443f-a13b-b6e76363f922",
       "name": "default ingress ipv6"},
      {"id": "898aa3a2-bca9-459e-9f76-2010eaa7989c",
       "name": "default egress ipv4"},
      {"id": "af9a92c6-7e50-480c-b022-0f561c478fb2", "name": "http"},
      {"id": "d3fcfc87-e68d-4c73-87f9-f212539ad4b0",
       "name": "default egress ipv6"},
      {"id": "fa5d4c1e-7189-4b40-8794-e5056c3ab790",
       "name": "default ingress ipv4"}]}

Show a firewall rule:

.. code-block:: text

   GET /v2.0/fwaas/firewall_rules/af9a92c6-7e50-480c-b022-0f561c478fb2?fields=name

   200 OK
   {"firewall_rule": {"name": "http"}}

Create a firewall policy:

.. code-block:: text

   POST /v2.0/fwaas/firewall_policies
   {"firewall_policy": {}}

   201 Created
   {"firewall_policy": {
      "id": "6f740666-23f7-456c-9fde-5053e0248884", "project_id": "admin",
      "name": "", "audited": false, "shared": false, "revision_number": 0,
      "description": "", "created_at": "2026-12-29T20:55:48Z",
      "updated_at": "2026-12-29T20:55:48Z", "tenant_id": "admin",
      "firewall_rules": [], "tags": []}}

Change a firewall policy:

.. code-block:: text

   PUT /v2.0/fwaas/firewall_policies/6f740666-23f7-456c-9fde-5053e0248884
   {"firewall_policy": {"name": "web"}}

   200 OK
   {"firewall_policy": {
      "id": "6f740666-23f7-456c-9fde-5053e0248884", "project_id": "admin",
      "name": "web", "audited": false, "shared": false,
      "revision_number": 1, "description": "",
      "created_at": "2026-12-29T20:55:48Z",
      "updated_at": "2026-12-29T20:55:48Z", "tenant_id": "admin",
      "firewall_rules": [], "tags": []}}

List firewall policies:

.. code-block:: text

   GET /v2.0/fwaas/firewall_policies?fields=id&fields=name

   200 OK
   {"firewall_policies": [
      {"id": "219a9f87-a335-4104-b4c0-e38c7f295e9a",
       "name": "default egress"},
      {"id": "6f740666-23f7-456c-9fde-5053e0248884", "name": "web"},
      {"id": "d74ea640-8616-41df-85af-75195211ad78",
       "name": "default ingress"}]}

Show a firewall policy:

.. code-block:: text

   GET /v2.0/fwaas/firewall_policies/6f740666-23f7-456c-9fde-5053e0248884?fields=name

   200 OK
   {"firewall_policy": {"name": "web"}}

Put a rule in a policy:

.. code-block:: text

   PUT /v2.0/fwaas/firewall_policies/6f740666-23f7-456c-9fde-5053e0248884/insert_rule
   {"firewall_rule_id": "af9a92c6-7e50-480c-b022-0f561c478fb2"}

   200 OK
   {"id": "6f740666-23f7-456c-9fde-5053e0248884", "project_id": "admin",
    "name": "web", "audited": false, "shared": false, "revision_number": 2,
    "description": "", "created_at": "2026-12-29T20:55:48Z",
    "updated_at": "2026-12-29T20:55:48Z", "tenant_id": "admin",
    "firewall_rules": ["af9a92c6-7e50-480c-b022-0f561c478fb2"], "tags": []}

List a policy's rules:

.. code-block:: text

   GET /v2.0/fwaas/firewall_rules?firewall_policy_id=6f740666-23f7-456c-9fde-5053e0248884&fields=name

   200 OK
   {"firewall_rules": [{"name": "http"}]}

Create a firewall group:

.. code-block:: text

   POST /v2.0/fwaas/firewall_groups
   {"firewall_group": {
      "ports": ["c19c9895-4cbe-4da0-9903-60b431837a13"],
      "ingress_firewall_policy_id": "6f740666-23f7-456c-9fde-5053e0248884"}}

   201 Created
   {"firewall_group": {
      "id": "49e36a2b-6bbe-4d72-83a2-d0541fe5b7dc", "project_id": "admin",
      "name": "",
      "ingress_firewall_policy_id": "6f740666-23f7-456c-9fde-5053e0248884",
      "admin_state_up": true, "status": "INACTIVE", "shared": false,
      "revision_number": 0, "description": "",
      "created_at": "2026-12-29T20:55:50Z",
      "updated_at": "2026-12-29T20:55:50Z",
      "ports": ["c19c9895-4cbe-4da0-9903-60b431837a13"],
      "tenant_id": "admin", "egress_firewall_policy_id": null, "tags": [],
      "status_description": "No L3 agent runs its routers."}}

Change a firewall group:

.. code-block:: text

   PUT /v2.0/fwaas/firewall_groups/49e36a2b-6bbe-4d72-83a2-d0541fe5b7dc
   {"firewall_group": {"name": "web"}}

   200 OK
   {"firewall_group": {
      "id": "49e36a2b-6bbe-4d72-83a2-d0541fe5b7dc", "project_id": "admin",
      "name": "web",
      "ingress_firewall_policy_id": "6f740666-23f7-456c-9fde-5053e0248884",
      "admin_state_up": true, "status": "INACTIVE", "shared": false,
      "revision_number": 1, "description": "",
      "created_at": "2026-12-29T20:55:50Z",
      "updated_at": "2026-12-29T20:55:50Z",
      "ports": ["c19c9895-4cbe-4da0-9903-60b431837a13"],
      "tenant_id": "admin", "egress_firewall_policy_id": null, "tags": [],
      "status_description": "No L3 agent runs its routers."}}

List firewall groups:

.. code-block:: text

   GET /v2.0/fwaas/firewall_groups?fields=id&fields=name

   200 OK
   {"firewall_groups": [
      {"id": "49e36a2b-6bbe-4d72-83a2-d0541fe5b7dc", "name": "web"},
      {"id": "a851c6a0-7d4e-458a-bb95-b2bac7f9d0bc", "name": "default"}]}

Show a firewall group:

.. code-block:: text

   GET /v2.0/fwaas/firewall_groups/49e36a2b-6bbe-4d72-83a2-d0541fe5b7dc?fields=name

   200 OK
   {"firewall_group": {"name": "web"}}

Switch a group's log on:

.. code-block:: text

   PUT /v2.0/fwaas/firewall_groups/49e36a2b-6bbe-4d72-83a2-d0541fe5b7dc/log
   {"log": {"enabled": true, "rate_limit": 20}}

   200 OK
   {"log": {"enabled": true, "rate_limit": 20, "entries": []}}

Read the log:

.. code-block:: text

   GET /v2.0/fwaas/firewall_groups/49e36a2b-6bbe-4d72-83a2-d0541fe5b7dc/log

   200 OK
   {"log": {
      "enabled": true, "rate_limit": 20,
      "entries": [
        {"time": "2026-12-01T09:30:00Z", "action": "deny",
         "firewall_group_id": "49e36a2b-6bbe-4d72-83a2-d0541fe5b7dc",
         "firewall_rule_id": null, "direction": "ingress",
         "router_id": "d9035287-a335-421d-8858-ff43aa21e493",
         "protocol": "tcp", "source": "10.0.2.5", "source_port": 41022,
         "destination": "10.0.0.5", "destination_port": 22}]}}

Read a group's counters:

.. code-block:: text

   GET /v2.0/fwaas/firewall_groups/49e36a2b-6bbe-4d72-83a2-d0541fe5b7dc/counters

   200 OK
   {"counters": [
      {"direction": "ingress",
       "firewall_policy_id": "6f740666-23f7-456c-9fde-5053e0248884",
       "rule": {
         "id": "af9a92c6-7e50-480c-b022-0f561c478fb2", "name": "http",
         "position": 1, "action": "allow"},
       "packets": 12, "bytes": 720},
      {"direction": "ingress",
       "firewall_policy_id": "6f740666-23f7-456c-9fde-5053e0248884",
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
           "id": "d9035287-a335-421d-8858-ff43aa21e493", "name": "edge"},
         "port_id": "708085bf-73f2-4b98-8554-a07c89febc65",
         "direction": "egress", "source": "10.0.2.5",
         "destination": "10.0.0.5", "destination_port": 80, "group": null,
         "group_status": null, "policy": null, "rule": null,
         "action": "allow"},
        {"router": {
           "id": "d9035287-a335-421d-8858-ff43aa21e493", "name": "edge"},
         "port_id": "c19c9895-4cbe-4da0-9903-60b431837a13",
         "direction": "ingress", "source": "10.0.2.5",
         "destination": "10.0.0.5", "destination_port": 80,
         "group": {
           "id": "49e36a2b-6bbe-4d72-83a2-d0541fe5b7dc", "name": "web"},
         "group_status": "ACTIVE",
         "policy": {
           "id": "6f740666-23f7-456c-9fde-5053e0248884", "name": "web"},
         "rule": {
           "id": "af9a92c6-7e50-480c-b022-0f561c478fb2", "name": "http",
           "position": 1, "action": "allow"},
         "action": "allow"}]}}

Check a policy:

.. code-block:: text

   GET /v2.0/fwaas/firewall_policies/6f740666-23f7-456c-9fde-5053e0248884/check

   200 OK
   {"check": {
      "hidden_rules": [
        {"rule": {
           "id": "42521f23-7327-4d8b-a654-df901537003b", "name": "late",
           "position": 2, "action": "deny"},
         "hidden_by": [
           {"id": "af9a92c6-7e50-480c-b022-0f561c478fb2", "name": "http",
            "position": 1, "action": "allow"}]}],
      "complete": true}}

Take a rule out of a policy:

.. code-block:: text

   PUT /v2.0/fwaas/firewall_policies/6f740666-23f7-456c-9fde-5053e0248884/remove_rule
   {"firewall_rule_id": "af9a92c6-7e50-480c-b022-0f561c478fb2"}

   200 OK
   {"id": "6f740666-23f7-456c-9fde-5053e0248884", "project_id": "admin",
    "name": "web", "audited": false, "shared": false, "revision_number": 4,
    "description": "", "created_at": "2026-12-29T20:55:48Z",
    "updated_at": "2026-12-29T20:55:51Z", "tenant_id": "admin",
    "firewall_rules": ["42521f23-7327-4d8b-a654-df901537003b"], "tags": []}

Delete a firewall group, once it has no ports:

.. code-block:: text

   DELETE /v2.0/fwaas/firewall_groups/49e36a2b-6bbe-4d72-83a2-d0541fe5b7dc

   204 No Content

Delete a firewall policy:

.. code-block:: text

   DELETE /v2.0/fwaas/firewall_policies/6f740666-23f7-456c-9fde-5053e0248884

   204 No Content

Delete a firewall rule:

.. code-block:: text

   DELETE /v2.0/fwaas/firewall_rules/af9a92c6-7e50-480c-b022-0f561c478fb2

   204 No Content
