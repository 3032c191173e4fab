.. Recorded by "python -m midonet_ext.tests.api_examples".

List MidoNet's agents:

.. code-block:: text

   GET /v2.0/agents?binary=midolman&fields=id&fields=host&fields=alive

   200 OK
   {"agents": [
      {"id": "46b5ff7c-523f-4384-b9d1-a538cf9ad9de", "host": "compute-1",
       "alive": true}]}

Show an agent:

.. code-block:: text

   GET /v2.0/agents/46b5ff7c-523f-4384-b9d1-a538cf9ad9de

   200 OK
   {"agent": {
      "id": "46b5ff7c-523f-4384-b9d1-a538cf9ad9de",
      "agent_type": "Midonet agent", "binary": "midolman", "topic": null,
      "host": "compute-1", "admin_state_up": true,
      "created_at": "2026-12-26 21:37:39",
      "started_at": "2026-12-26 21:37:39", "heartbeat_timestamp": null,
      "description": null, "alive": true, "availability_zone": null,
      "resources_synced": null,
      "configurations": {
        "interfaces": [
          {"name": "eth0",
           "ip_addresses": ["192.0.2.11", "fe80::5054:ff:1:1"]},
          {"name": "lo", "ip_addresses": ["127.0.0.1", "::1"]}],
        "hostname": "compute-1", "tunnel_ip": null, "stale": false}}}

Describe an agent:

.. code-block:: text

   PUT /v2.0/agents/46b5ff7c-523f-4384-b9d1-a538cf9ad9de
   {"agent": {"description": "Rack 4"}}

   200 OK
   {"agent": {
      "id": "46b5ff7c-523f-4384-b9d1-a538cf9ad9de",
      "agent_type": "Midonet agent", "binary": "midolman", "topic": null,
      "host": "compute-1", "admin_state_up": true,
      "created_at": "2026-12-26 21:37:39",
      "started_at": "2026-12-26 21:37:39", "heartbeat_timestamp": null,
      "description": "Rack 4", "alive": true, "availability_zone": null,
      "resources_synced": null,
      "configurations": {
        "interfaces": [
          {"name": "eth0",
           "ip_addresses": ["192.0.2.11", "fe80::5054:ff:1:1"]},
          {"name": "lo", "ip_addresses": ["127.0.0.1", "::1"]}],
        "hostname": "compute-1", "tunnel_ip": null, "stale": false}}}
