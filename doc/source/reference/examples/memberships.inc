.. Recorded by "python -m midonet_ext.tests.api_examples".

Admit a host:

.. code-block:: text

   POST /v2.0/agent_memberships
   {"agent_membership": {
      "id": "46b5ff7c-523f-4384-b9d1-a538cf9ad9de",
      "ip_address": "192.0.2.11"}}

   201 Created
   {"agent_membership": {
      "id": "46b5ff7c-523f-4384-b9d1-a538cf9ad9de",
      "ip_address": "192.0.2.11", "status": "PENDING",
      "status_description": null}}

Show its membership a moment later:

.. code-block:: text

   GET /v2.0/agent_memberships/46b5ff7c-523f-4384-b9d1-a538cf9ad9de

   200 OK
   {"agent_membership": {
      "id": "46b5ff7c-523f-4384-b9d1-a538cf9ad9de",
      "ip_address": "192.0.2.11", "status": "ACTIVE",
      "status_description": null}}

List memberships:

.. code-block:: text

   GET /v2.0/agent_memberships?status=ACTIVE

   200 OK
   {"agent_memberships": [
      {"id": "46b5ff7c-523f-4384-b9d1-a538cf9ad9de",
       "ip_address": "192.0.2.11", "status": "ACTIVE",
       "status_description": null}]}

List the audit's findings:

.. code-block:: text

   GET /v2.0/agent_findings?agent_id=eecfbac9-7208-47a4-bfc5-033ee406f3dc

   200 OK
   {"agent_findings": [
      {"kind": "not_admitted",
       "agent_id": "eecfbac9-7208-47a4-bfc5-033ee406f3dc",
       "host": "compute-2", "detail": "alive, with no membership"}]}

Admit several hosts:

.. code-block:: text

   POST /v2.0/agent_memberships
   {"agent_memberships": [
      {"id": "eecfbac9-7208-47a4-bfc5-033ee406f3dc",
       "ip_address": "192.0.2.12"},
      {"id": "e12a0f7b-1488-443a-8752-e727d94e86b3",
       "ip_address": "192.0.2.13"}]}

   201 Created
   {"agent_memberships": [
      {"id": "eecfbac9-7208-47a4-bfc5-033ee406f3dc",
       "ip_address": "192.0.2.12", "status": "PENDING",
       "status_description": null},
      {"id": "e12a0f7b-1488-443a-8752-e727d94e86b3",
       "ip_address": "192.0.2.13", "status": "PENDING",
       "status_description": null}]}

Remove a host:

.. code-block:: text

   DELETE /v2.0/agent_memberships/46b5ff7c-523f-4384-b9d1-a538cf9ad9de

   204 No Content
