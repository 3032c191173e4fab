.. Recorded by "python -m midonet_ext.tests.api_examples".

Plan a drain:

.. code-block:: text

   POST /v2.0/agents/98d919c5-33fc-4426-9e27-3beaa9fe0197/drain
   {"drain": {"dry_run": true}}

   200 OK
   {"drain": {
      "agent_id": "98d919c5-33fc-4426-9e27-3beaa9fe0197",
      "status": "PLANNED", "dry_run": true, "max_parallel": 4, "total": 1,
      "moved": 0, "blocked": 0, "warning": null,
      "resources": [
        {"id": "7f780f93-d824-4621-bf68-5ec79cf73b06", "status": "PLANNED",
         "target_agent_id": "69c41eae-7c2e-490d-b8d8-2a65e8902635",
         "reason": null, "type": "router", "name": "",
         "target_host": "node1"}]}}

Start it:

.. code-block:: text

   POST /v2.0/agents/98d919c5-33fc-4426-9e27-3beaa9fe0197/drain
   {"drain": {"max_parallel": 4}}

   200 OK
   {"drain": {
      "agent_id": "98d919c5-33fc-4426-9e27-3beaa9fe0197",
      "status": "DRAINING", "dry_run": false, "max_parallel": 4, "total": 1,
      "moved": 0, "blocked": 0, "warning": null,
      "resources": [
        {"id": "7f780f93-d824-4621-bf68-5ec79cf73b06", "status": "QUEUED",
         "target_agent_id": null, "reason": null, "type": "router",
         "name": "", "target_host": null}]}}

Show its progress:

.. code-block:: text

   GET /v2.0/agents/98d919c5-33fc-4426-9e27-3beaa9fe0197/drain

   200 OK
   {"drain": {
      "agent_id": "98d919c5-33fc-4426-9e27-3beaa9fe0197",
      "status": "DRAINED", "dry_run": false, "max_parallel": 4, "total": 1,
      "moved": 1, "blocked": 0, "warning": null,
      "resources": [
        {"id": "7f780f93-d824-4621-bf68-5ec79cf73b06", "status": "MOVED",
         "target_agent_id": "69c41eae-7c2e-490d-b8d8-2a65e8902635",
         "reason": null, "type": "router", "name": "",
         "target_host": "node1"}]}}

List all drains:

.. code-block:: text

   GET /v2.0/agent_drains

   200 OK
   {"agent_drains": [
      {"agent_id": "98d919c5-33fc-4426-9e27-3beaa9fe0197",
       "status": "DRAINED", "dry_run": false, "max_parallel": 4,
       "total": 1, "moved": 1, "blocked": 0, "warning": null,
       "resources": [
         {"id": "7f780f93-d824-4621-bf68-5ec79cf73b06", "status": "MOVED",
          "target_agent_id": "69c41eae-7c2e-490d-b8d8-2a65e8902635",
          "reason": null, "type": "router", "name": "",
          "target_host": "node1"}],
       "agent_type": "L3 agent", "host": "node3"}]}

Let the agent take work again:

.. code-block:: text

   DELETE /v2.0/agents/98d919c5-33fc-4426-9e27-3beaa9fe0197/drain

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
        {"id": "78a1044e-a546-4580-bdbf-5452d34db047", "status": "PLANNED",
         "target_agent_id": "98d919c5-33fc-4426-9e27-3beaa9fe0197",
         "reason": null, "type": "router", "name": "edge",
         "target_host": "node3",
         "source_agent_id": "de3f8b17-9801-478a-a11b-97e87c748acf",
         "source_host": "node4"}]}}

Show the latest rebalance:

.. code-block:: text

   GET /v2.0/agent_rebalance

   200 OK
   {"rebalance": {
      "status": "REBALANCING", "dry_run": false, "total": 1, "moved": 0,
      "blocked": 0,
      "resources": [
        {"id": "78a1044e-a546-4580-bdbf-5452d34db047", "status": "QUEUED",
         "target_agent_id": "98d919c5-33fc-4426-9e27-3beaa9fe0197",
         "reason": null, "type": "router", "name": "edge",
         "target_host": "node3",
         "source_agent_id": "de3f8b17-9801-478a-a11b-97e87c748acf",
         "source_host": "node4"}]}}

Cancel a rebalance:

.. code-block:: text

   DELETE /v2.0/agent_rebalance

   204 No Content
