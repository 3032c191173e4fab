.. Recorded by "python -m midonet_ext.tests.api_examples".

Plan a drain:

.. code-block:: text

   POST /v2.0/agents/e1ee4b6d-f4d6-4cfc-9743-8913596b952a/drain
   {"drain": {"dry_run": true}}

   200 OK
   {"drain": {
      "agent_id": "e1ee4b6d-f4d6-4cfc-9743-8913596b952a",
      "status": "PLANNED", "dry_run": true, "max_parallel": 4, "total": 1,
      "moved": 0, "blocked": 0, "warning": null,
      "resources": [
        {"id": "2b50caec-4cb4-4c91-9e47-5bf45f50edbf", "status": "PLANNED",
         "target_agent_id": "e520e734-7777-4414-a968-5cec1fe227d8",
         "reason": null, "type": "router", "name": "",
         "target_host": "node1"}]}}

Start it:

.. code-block:: text

   POST /v2.0/agents/e1ee4b6d-f4d6-4cfc-9743-8913596b952a/drain
   {"drain": {"max_parallel": 4}}

   200 OK
   {"drain": {
      "agent_id": "e1ee4b6d-f4d6-4cfc-9743-8913596b952a",
      "status": "DRAINING", "dry_run": false, "max_parallel": 4, "total": 1,
      "moved": 0, "blocked": 0, "warning": null,
      "resources": [
        {"id": "2b50caec-4cb4-4c91-9e47-5bf45f50edbf", "status": "QUEUED",
         "target_agent_id": null, "reason": null, "type": "router",
         "name": "", "target_host": null}]}}

Show its progress:

.. code-block:: text

   GET /v2.0/agents/e1ee4b6d-f4d6-4cfc-9743-8913596b952a/drain

   200 OK
   {"drain": {
      "agent_id": "e1ee4b6d-f4d6-4cfc-9743-8913596b952a",
      "status": "DRAINED", "dry_run": false, "max_parallel": 4, "total": 1,
      "moved": 1, "blocked": 0, "warning": null,
      "resources": [
        {"id": "2b50caec-4cb4-4c91-9e47-5bf45f50edbf", "status": "MOVED",
         "target_agent_id": "e520e734-7777-4414-a968-5cec1fe227d8",
         "reason": null, "type": "router", "name": "",
         "target_host": "node1"}]}}

List all drains:

.. code-block:: text

   GET /v2.0/agent_drains

   200 OK
   {"agent_drains": [
      {"agent_id": "e1ee4b6d-f4d6-4cfc-9743-8913596b952a",
       "status": "DRAINED", "dry_run": false, "max_parallel": 4,
       "total": 1, "moved": 1, "blocked": 0, "warning": null,
       "resources": [
         {"id": "2b50caec-4cb4-4c91-9e47-5bf45f50edbf", "status": "MOVED",
          "target_agent_id": "e520e734-7777-4414-a968-5cec1fe227d8",
          "reason": null, "type": "router", "name": "",
          "target_host": "node1"}],
       "agent_type": "L3 agent", "host": "node3"}]}

Let the agent take work again:

.. code-block:: text

   DELETE /v2.0/agents/e1ee4b6d-f4d6-4cfc-9743-8913596b952a/drain

   204 No Content

Plan a rebalance:

.. code-block:: text

   POST /v2.0/agent_rebalance
   {"rebalance": {"dry_run": true, "host": "node3"}}

   200 OK
   {"rebalance": {
      "status": "PLANNED", "dry_run": true, "total": 1, "moved": 0,
      "blocked": 0,
      "resources": [
        {"id": "f5a1f7f3-62be-4c0d-8c4c-100d6abb9c5a", "status": "PLANNED",
         "target_agent_id": "e1ee4b6d-f4d6-4cfc-9743-8913596b952a",
         "reason": null, "type": "router", "name": "edge",
         "target_host": "node3",
         "source_agent_id": "efb8bf4d-8339-4630-96ca-e52db9004e60",
         "source_host": "node4"}]}}

Show the latest rebalance:

.. code-block:: text

   GET /v2.0/agent_rebalance

   200 OK
   {"rebalance": {
      "status": "REBALANCING", "dry_run": false, "total": 1, "moved": 0,
      "blocked": 0,
      "resources": [
        {"id": "f5a1f7f3-62be-4c0d-8c4c-100d6abb9c5a", "status": "QUEUED",
         "target_agent_id": "e1ee4b6d-f4d6-4cfc-9743-8913596b952a",
         "reason": null, "type": "router", "name": "edge",
         "target_host": "node3",
         "source_agent_id": "efb8bf4d-8339-4630-96ca-e52db9004e60",
         "source_host": "node4"}]}}

Cancel a rebalance:

.. code-block:: text

   DELETE /v2.0/agent_rebalance

   204 No Content
