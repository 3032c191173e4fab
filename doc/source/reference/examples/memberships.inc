.. Recorded by "python -m midonet_ext.tests.api_examples".

Admit a host:

.. code-block:: text

   POST /v2.0/agent_memberships
   {"agent_membership": {
      "id": "01b661c8-8e63-4169-8dc8-799a987a2f3f",
      "ip_address": "192.0.2.11"}}

   201 Created
   {"agent_membership": {
      "id": "01b661c8-8e63-4169-8dc8-799a987a2f3f",
      "ip_address": "192.0.2.11", "status": "PENDING",
      "status_description": null}}

Show its membership a moment later:

.. code-block:: text

   GET /v2.0/agent_memberships/01b661c8-8e63-4169-8dc8-799a987a2f3f

   200 OK
   {"agent_membership": {
      "id": "01b661c8-8e63-4169-8dc8-799a987a2f3f",
      "ip_address": "192.0.2.11", "status": "ACTIVE",
      "status_description": null}}

List memberships:

.. code-block:: text

   GET /v2.0/agent_memberships?status=ACTIVE

   200 OK
   {"agent_memberships": [
      {"id": "01b661c8-8e63-4169-8dc8-799a987a2f3f",
       "ip_address": "192.0.2.11", "status": "ACTIVE",
       "status_description": null}]}

List the audit's findings:

.. code-block:: text

   GET /v2.0/agent_findings?agent_id=c3210151-3c2b-4427-885e-f332238a5ec0

   200 OK
   {"agent_findings": [
      {"kind": "not_admitted",
       "agent_id": "c3210151-3c2b-4427-885e-f332238a5ec0",
       "host": "compute-2", "detail": "alive, with no membership"}]}

Admit several hosts:

.. code-block:: text

   POST /v2.0/agent_memberships
   {"agent_memberships": [
      {"id": "c3210151-3c2b-4427-885e-f332238a5ec0",
       "ip_address": "192.0.2.12"},
      {"id": "f388a919-f176-4033-9c51-d9916db34482",
       "ip_address": "192.0.2.13"}]}

   201 Created
   {"agent_memberships": [
      {"id": "c3210151-3c2b-4427-885e-f332238a5ec0",
       "ip_address": "192.0.2.12", "status": "PENDING",
       "status_description": null},
      {"id": "f388a919-f176-4033-9c51-d9916db34482",
       "ip_address": "192.0.2.13", "status": "PENDING",
       "status_description": null}]}

Remove a host:

.. code-block:: text

   DELETE /v2.0/agent_memberships/01b661c8-8e63-4169-8dc8-799a987a2f3f

   204 No Content
