.. Recorded by "python -m midonet_ext.tests.api_examples".

Create a firewall rule:

.. code-block:: text

   POST /v2.0/fwaas/firewall_rules
   {"firewall_rule": {
      "action": "allow", "protocol": "tcp", "destination_port": "80"}}

   201 Created
   {"firewall_rule": {
      "id": "6d7d3a42-ce85-4ea7-a8f4-66a658f55e11", "project_id": "admin",
      "name": "", "shared": false, "protocol": "tcp", "ip_version": 4,
      "source_ip_address": null, "destination_ip_address": null,
      "action": "allow", "enabled": true, "revision_number": 0,
      "description": "", "created_at": "2026-12-26T10:29:19Z",
      "updated_at": "2026-12-26T10:29:19Z", "tenant_id": "admin",
      "source_port": null, "destination_port": "80",
      "firewall_policy_id": null, "tags": []}}

Change a firewall rule:

.. code-block:: text

   PUT /v2.0/fwaas/firewall_rules/6d7d3a42-ce85-4ea7-a8f4-66a658f55e11
   {"firewall_rule": {"name": "http"}}

   200 OK
   {"firewall_rule": {
      "id": "6d7d3a42-ce85-4ea7-a8f4-66a658f55e11", "project_id": "admin",
      "name": "http", "shared": false, "protocol": "tcp", "ip_version": 4,
      "action": "allow", "enabled": true, "revision_number": 1,
      "description": "", "created_at": "2026-12-26T10:29:19Z",
      "updated_at": "2026-12-26T10:29:19Z", "tenant_id": "admin",
      "source_ip_address": null, "destination_ip_address": null,
      "source_port": null, "destination_port": "80",
      "firewall_policy_id": null, "tags": []}}

List firewall rules:

.. code-block:: text

   GET /v2.0/fwaas/firewall_rules?fields=id&fields=name

   200 OK
   {"firewall_rules": [
      {"id": "116cc7b9-8f23-4634-bad7-c51b4572049c",
       "name": "default ingress ipv4"},
      {"id": "594cce6b-5fab-4210-9282-34483c771afa",
       "name": "default egress ipv6"},
      {"id": "6b35c664-d26f-48d9-ab1d-0d927ce1461e",
       "name": "default ingress ipv6"},
      {"id": "6d7d3a42-ce85-4ea7-a8f4-66a658f55e11", "name": "http"},
      {"id": "888d8382-beab-42e9-b6b7-c7a4292ac096",
       "name": "default egress ipv4"}]}

Show a firewall rule:

.. code-block:: text

   GET /v2.0/fwaas/firewall_rules/6d7d3a42-ce85-4ea7-a8f4-66a658f55e11?fields=name

   200 OK
   {"firewall_rule": {"name": "http"}}

Create a firewall policy:

.. code-block:: text

   POST /v2.0/fwaas/firewall_policies
   {"firewall_policy": {}}

   201 Created
   {"firewall_policy": {
      "id": "a361fc97-de21-4ba1-b4c6-e3460935e7ea", "project_id": "admin",
      "name": "", "audited": false, "shared": false, "revision_number": 0,
      "description": "", "created_at": "2026-12-26T10:29:19Z",
      "updated_at": "2026-12-26T10:29:19Z", "tenant_id": "admin",
      "firewall_rules": [], "tags": []}}

Change a firewall policy:

.. code-block:: text

   PUT /v2.0/fwaas/firewall_policies/a361fc97-de21-4ba1-b4c6-e3460935e7ea
   {"firewall_policy": {"name": "web"}}

   200 OK
   {"firewall_policy": {
      "id": "a361fc97-de21-4ba1-b4c6-e3460935e7ea", "project_id": "admin",
      "name": "web", "audited": false, "shared": false,
      "revision_number": 1, "description": "",
      "created_at": "2026-12-26T10:29:19Z",
      "updated_at": "2026-12-26T10:29:19Z", "tenant_id": "admin",
      "firewall_rules": [], "tags": []}}

List firewall policies:

.. code-block:: text

   GET /v2.0/fwaas/firewall_policies?fields=id&fields=name

   200 OK
   {"firewall_policies": [
      {"id": "4d19a0e8-0cf4-4d13-9d53-e1d0575b838b",
       "name": "default ingress"},
      {"id": "671a5633-b62d-4a0d-8333-5b188a48601c",
       "name": "default egress"},
      {"id": "a361fc97-de21-4ba1-b4c6-e3460935e7ea", "name": "web"}]}

Show a firewall policy:

.. code-block:: text

   GET /v2.0/fwaas/firewall_policies/a361fc97-de21-4ba1-b4c6-e3460935e7ea?fields=name

   200 OK
   {"firewall_policy": {"name": "web"}}

Put a rule in a policy:

.. code-block:: text

   PUT /v2.0/fwaas/firewall_policies/a361fc97-de21-4ba1-b4c6-e3460935e7ea/insert_rule
   {"firewall_rule_id": "6d7d3a42-ce85-4ea7-a8f4-66a658f55e11"}

   200 OK
   {"id": "a361fc97-de21-4ba1-b4c6-e3460935e7ea", "project_id": "admin",
    "name": "web", "audited": false, "shared": false, "revision_number": 2,
    "description": "", "created_at": "2026-12-26T10:29:19Z",
    "updated_at": "2026-12-26T10:29:19Z", "tenant_id": "admin",
    "firewall_rules": ["6d7d3a42-ce85-4ea7-a8f4-66a658f55e11"], "tags": []}

List a policy's rules:

.. code-block:: text

   GET /v2.0/fwaas/firewall_rules?firewall_policy_id=a361fc97-de21-4ba1-b4c6-e3460935e7ea&fields=name

   200 OK
   {"firewall_rules": [{"name": "http"}]}

Create a firewall group:

.. code-block:: text

   POST /v2.0/fwaas/firewall_groups
   {"firewall_group": {
      "ports": ["42d01728-b7f1-4df6-bdc1-8df21125e578"],
      "ingress_firewall_policy_id": "a361fc97-de21-4ba1-b4c6-e3460935e7ea"}}

   201 Created
   {"firewall_group": {
      "id": "a5b4587c-0340-479d-82e5-51af4cb6bd20", "project_id": "admin",
      "name": "",
      "ingress_firewall_policy_id": "a361fc97-de21-4ba1-b4c6-e3460935e7ea",
      "admin_state_up": true, "status": "INACTIVE", "shared": false,
      "revision_number": 0, "description": "",
      "created_at": "2026-12-26T10:29:23Z",
      "updated_at": "2026-12-26T10:29:23Z", "tenant_id": "admin",
      "ports": ["42d01728-b7f1-4df6-bdc1-8df21125e578"],
      "egress_firewall_policy_id": null, "tags": [],
      "status_description": "No L3 agent runs its routers."}}

Change a firewall group:

.. code-block:: text

   PUT /v2.0/fwaas/firewall_groups/a5b4587c-0340-479d-82e5-51af4cb6bd20
   {"firewall_group": {"name": "web"}}

   200 OK
   {"firewall_group": {
      "id": "a5b4587c-0340-479d-82e5-51af4cb6bd20", "project_id": "admin",
      "name": "web",
      "ingress_firewall_policy_id": "a361fc97-de21-4ba1-b4c6-e3460935e7ea",
      "admin_state_up": true, "status": "INACTIVE", "shared": false,
      "revision_number": 1, "description": "",
      "created_at": "2026-12-26T10:29:23Z",
      "updated_at": "2026-12-26T10:29:23Z", "tenant_id": "admin",
      "ports": ["42d01728-b7f1-4df6-bdc1-8df21125e578"],
      "egress_firewall_policy_id": null, "tags": [],
      "status_description": "No L3 agent runs its routers."}}

List firewall groups:

.. code-block:: text

   GET /v2.0/fwaas/firewall_groups?fields=id&fields=name

   200 OK
   {"firewall_groups": [
      {"id": "1cd43315-4b4d-4293-a125-e0b52b3568c5", "name": "default"},
      {"id": "a5b4587c-0340-479d-82e5-51af4cb6bd20", "name": "web"}]}

Show a firewall group:

.. code-block:: text

   GET /v2.0/fwaas/firewall_groups/a5b4587c-0340-479d-82e5-51af4cb6bd20?fields=name

   200 OK
   {"firewall_group": {"name": "web"}}

Take a rule out of a policy:

.. code-block:: text

   PUT /v2.0/fwaas/firewall_policies/a361fc97-de21-4ba1-b4c6-e3460935e7ea/remove_rule
   {"firewall_rule_id": "6d7d3a42-ce85-4ea7-a8f4-66a658f55e11"}

   200 OK
   {"id": "a361fc97-de21-4ba1-b4c6-e3460935e7ea", "project_id": "admin",
    "name": "web", "audited": false, "shared": false, "revision_number": 3,
    "description": "", "created_at": "2026-12-26T10:29:19Z",
    "updated_at": "2026-12-26T10:29:23Z", "tenant_id": "admin",
    "firewall_rules": [], "tags": []}

Delete a firewall group, once it has no ports:

.. code-block:: text

   DELETE /v2.0/fwaas/firewall_groups/a5b4587c-0340-479d-82e5-51af4cb6bd20

   204 No Content

Delete a firewall policy:

.. code-block:: text

   DELETE /v2.0/fwaas/firewall_policies/a361fc97-de21-4ba1-b4c6-e3460935e7ea

   204 No Content

Delete a firewall rule:

.. code-block:: text

   DELETE /v2.0/fwaas/firewall_rules/6d7d3a42-ce85-4ea7-a8f4-66a658f55e11

   204 No Content
