.. Recorded by "python -m midonet_ext.tests.api_examples".

List a host's ports:

.. code-block:: text

   GET /v2.0/midonet_objects?host=compute-1

   200 OK
   {"midonet_objects": [
      {"id": "e051e6bf-d130-4c0d-b51c-b6fbdcc4acec", "kind": "port",
       "name": "web", "status": "ACTIVE", "status_description": null,
       "pending_since": null, "host": "compute-1", "port_status": "ACTIVE",
       "port_status_description": null}],
    "midonet_objects_links": [
      {"rel": "previous",
       "href": "http://127.0.0.1:20021/v2.0/midonet_objects?host=compute-1&marker=e051e6bf-d130-4c0d-b51c-b6fbdcc4acec&page_reverse=True"}]}

Show a network that was changed while the cluster is down:

.. code-block:: text

   GET /v2.0/midonet_objects/1fb115f6-dd37-4a92-98d2-26fcf63d29c4

   200 OK
   {"midonet_object": {
      "id": "1fb115f6-dd37-4a92-98d2-26fcf63d29c4", "kind": "network",
      "name": "red", "status": "PENDING",
      "status_description": "the overlay worker cannot deliver changes: no answer from http://127.0.0.1:29668/midonet-api (Connection refused)",
      "pending_since": "2026-12-29T20:56:04Z", "host": null,
      "port_status": null, "port_status_description": null}}
