.. Recorded by "python -m midonet_ext.tests.api_examples".

Admit a host:

.. code-block:: text

   POST /v2.0/agent_memberships
   {"agent_membership": {
      "id": "fdec6c16-2e16-4689-b05d-0aeded287be8",
      "ip_address": "192.0.2.11"}}

   201 Created
   {"agent_membership": {
      "id": "fdec6c16-2e16-4689-b05d-0aeded287be8",
      "ip_address": "192.0.2.11", "status": "PENDING",
      "status_description": null}}

Show its membership a moment later:

.. code-block:: text

   GET /v2.0/agent_memberships/fdec6c16-2e16-4689-b05d-0aeded287be8

   200 OK
   {"agent_membership": {
      "id": "fdec6c16-2e16-4689-b05d-0aeded287be8",
      "ip_address": "192.0.2.11", "status": "ACTIVE",
      "status_description": null}}

List memberships:

.. code-block:: text

   GET /v2.0/agent_memberships?status=ACTIVE

   200 OK
   {"agent_memberships": [
      {"id": "fdec6c16-2e16-4689-b05d-0aeded287be8",
       "ip_address": "192.0.2.11", "status": "ACTIVE",
       "status_description": null}]}

List the audit's findings:

.. code-block:: text

   GET /v2.0/agent_findings?agent_id=8a923f0e-8199-4bec-a6ce-41acdd525687

   200 OK
   {"agent_findings": [
      {"kind": "not_admitted",
       "agent_id": "8a923f0e-8199-4bec-a6ce-41acdd525687",
       "host": "compute-2", "detail": "alive, with no membership"}]}

Admit several hosts:

.. code-block:: text

   POST /v2.0/agent_memberships
   {"agent_memberships": [
      {"id": "8a923f0e-8199-4bec-a6ce-41acdd525687",
       "ip_address": "192.0.2.12"},
      {"id": "8e1501d2-f79f-47f0-b8d7-b12b1816b4aa",
       "ip_address": "192.0.2.13"}]}

   201 Created
   {"agent_memberships": [
      {"id": "8a923f0e-8199-4bec-a6ce-41acdd525687",
       "ip_address": "192.0.2.12", "status": "PENDING",
       "status_description": null},
      {"id": "8e1501d2-f79f-47f0-b8d7-b12b1816b4aa",
       "ip_address": "192.0.2.13", "status": "PENDING",
       "status_description": null}]}

Remove a host:

.. code-block:: text

   DELETE /v2.0/agent_memberships/fdec6c16-2e16-4689-b05d-0aeded287be8

   204 No Content
