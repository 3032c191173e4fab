.. Recorded by "python -m midonet_ext.tests.api_examples".

List MidoNet's agents:

.. code-block:: text

   GET /v2.0/agents?binary=midolman&fields=id&fields=host&fields=alive

   200 OK
   {"agents": [
      {"id": "01b661c8-8e63-4169-8dc8-799a987a2f3f", "host": "compute-1",
       "alive": true}]}

Show an agent:

.. code-block:: text

   GET /v2.0/agents/01b661c8-8e63-4169-8dc8-799a987a2f3f

   200 OK
   {"agent": {
      "id": "01b661c8-8e63-4169-8dc8-799a987a2f3f",
      "agent_type": "Midonet agent", "binary": "midolman", "topic": null,
      "host": "compute-1", "admin_state_up": true,
      "created_at": "2026-12-29 20:55:45",
      "started_at": "2026-12-29 20:55:45", "heartbeat_timestamp": null,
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

   PUT /v2.0/agents/01b661c8-8e63-4169-8dc8-799a987a2f3f
   {"agent": {"description": "Rack 4"}}

   200 OK
   {"agent": {
      "id": "01b661c8-8e63-4169-8dc8-799a987a2f3f",
      "agent_type": "Midonet agent", "binary": "midolman", "topic": null,
      "host": "compute-1", "admin_state_up": true,
      "created_at": "2026-12-29 20:55:45",
      "started_at": "2026-12-29 20:55:45", "heartbeat_timestamp": null,
      "description": "Rack 4", "alive": true, "availability_zone": null,
      "resources_synced": null,
      "configurations": {
        "interfaces": [
          {"name": "eth0",
           "ip_addresses": ["192.0.2.11", "fe80::5054:ff:1:1"]},
          {"name": "lo", "ip_addresses": ["127.0.0.1", "::1"]}],
        "hostname": "compute-1", "tunnel_ip": null, "stale": false}}}
