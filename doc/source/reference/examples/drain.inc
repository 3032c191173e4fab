.. Recorded by "python -m midonet_ext.tests.api_examples".

Plan a drain:

.. code-block:: text

   POST /v2.0/agents/36e63069-3eb2-45e7-8933-1d1cff156051/drain
   {"drain": {"dry_run": true}}

   200 OK
   {"drain": {
      "agent_id": "36e63069-3eb2-45e7-8933-1d1cff156051",
      "status": "PLANNED", "dry_run": true, "max_parallel": 4, "total": 1,
      "moved": 0, "blocked": 0, "warning": null,
      "resources": [
        {"id": "2161b60b-6f5d-463d-ad9d-80d51cd196c9", "status": "PLANNED",
         "target_agent_id": "159485b0-4b2d-47d3-a459-91904b2adff5",
         "reason": null, "type": "router", "target_host": "node1"}]}}

Start it:

.. code-block:: text

   POST /v2.0/agents/36e63069-3eb2-45e7-8933-1d1cff156051/drain
   {"drain": {"max_parallel": 4}}

   200 OK
   {"drain": {
      "agent_id": "36e63069-3eb2-45e7-8933-1d1cff156051",
      "status": "DRAINING", "dry_run": false, "max_parallel": 4, "total": 1,
      "moved": 0, "blocked": 0, "warning": null,
      "resources": [
        {"id": "2161b60b-6f5d-463d-ad9d-80d51cd196c9", "status": "QUEUED",
         "target_agent_id": null, "reason": null, "type": "router",
         "target_host": null}]}}

Show its progress:

.. code-block:: text

   GET /v2.0/agents/36e63069-3eb2-45e7-8933-1d1cff156051/drain

   200 OK
   {"drain": {
      "agent_id": "36e63069-3eb2-45e7-8933-1d1cff156051",
      "status": "DRAINED", "dry_run": false, "max_parallel": 4, "total": 1,
      "moved": 1, "blocked": 0, "warning": null,
      "resources": [
        {"id": "2161b60b-6f5d-463d-ad9d-80d51cd196c9", "status": "MOVED",
         "target_agent_id": "159485b0-4b2d-47d3-a459-91904b2adff5",
         "reason": null, "type": "router", "target_host": "node1"}]}}

Let the agent take work again:

.. code-block:: text

   DELETE /v2.0/agents/36e63069-3eb2-45e7-8933-1d1cff156051/drain

   204 No Content
