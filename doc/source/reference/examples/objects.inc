.. Recorded by "python -m midonet_ext.tests.api_examples".

List a host's ports:

.. code-block:: text

   GET /v2.0/midonet_objects?host=compute-1

   200 OK
   {"midonet_objects": [
      {"id": "40c118b2-57b6-40bb-a748-aaeebc446bfa", "kind": "port",
       "name": "web", "status": "ACTIVE", "status_description": null,
       "pending_since": null, "host": "compute-1", "port_status": "ACTIVE",
       "port_status_description": null}],
    "midonet_objects_links": [
      {"rel": "previous",
       "href": "http://127.0.0.1:20799/v2.0/midonet_objects?host=compute-1&marker=40c118b2-57b6-40bb-a748-aaeebc446bfa&page_reverse=True"}]}

Show a network that was changed while the cluster is down:

.. code-block:: text

   GET /v2.0/midonet_objects/0a52fbd8-8490-4d0a-92cb-fe9d4e22644c

   200 OK
   {"midonet_object": {
      "id": "0a52fbd8-8490-4d0a-92cb-fe9d4e22644c", "kind": "network",
      "name": "red", "status": "PENDING",
      "status_description": "the overlay worker cannot deliver changes: no answer from http://127.0.0.1:25147/midonet-api (Connection refused)",
      "pending_since": "2026-12-29T14:50:04Z", "host": null,
      "port_status": null, "port_status_description": null}}
