.. Recorded by "python -m midonet_ext.tests.api_examples".

Schedule a network:

.. code-block:: text

   POST /v2.0/agents/daf5a029-1761-4f15-83f6-536a22c6d123/dhcp-networks
   {"network_id": "f3527f12-ed17-4c4b-9a2d-7b62b21e299a"}

   201 Created
   null

List an agent's networks:

.. code-block:: text

   GET /v2.0/agents/daf5a029-1761-4f15-83f6-536a22c6d123/dhcp-networks

   200 OK
   {"networks": [
      {"id": "f3527f12-ed17-4c4b-9a2d-7b62b21e299a", "name": "web",
       "tenant_id": "admin", "project_id": "admin", "admin_state_up": true,
       "mtu": 1450, "status": "ACTIVE", "subnets": [],
       "standard_attr_id": 16, "shared": false,
       "availability_zone_hints": [], "availability_zones": [null],
       "ipv4_address_scope": null, "ipv6_address_scope": null,
       "router:external": false, "qinq": false, "vlan_transparent": false,
       "description": "", "tags": [], "created_at": "2026-12-26T10:29:23Z",
       "updated_at": "2026-12-26T10:29:23Z", "revision_number": 1,
       "provider:network_type": "vxlan", "provider:physical_network": null,
       "provider:segmentation_id": 76}]}

List a network's agents:

.. code-block:: text

   GET /v2.0/networks/f3527f12-ed17-4c4b-9a2d-7b62b21e299a/dhcp-agents

   200 OK
   {"agents": [
      {"id": "daf5a029-1761-4f15-83f6-536a22c6d123",
       "agent_type": "DHCP agent", "binary": "neutron-dhcp-agent",
       "topic": "dhcp_agent", "host": "node1", "admin_state_up": true,
       "created_at": "2026-12-26 10:29:23",
       "started_at": "2026-12-26 10:29:23",
       "heartbeat_timestamp": "2026-12-27 10:29:23", "description": null,
       "resources_synced": null, "availability_zone": null, "alive": true,
       "configurations": {"agent_mode": "legacy"}, "resource_versions": {},
       "ha_chassis_priority": null}]}

Take a network off an agent:

.. code-block:: text

   DELETE /v2.0/agents/daf5a029-1761-4f15-83f6-536a22c6d123/dhcp-networks/f3527f12-ed17-4c4b-9a2d-7b62b21e299a

   204 No Content

Schedule a router:

.. code-block:: text

   POST /v2.0/agents/159485b0-4b2d-47d3-a459-91904b2adff5/l3-routers
   {"router_id": "a7173b8a-376f-4833-887f-d455f1986ce3"}

   201 Created
   null

List an agent's routers:

.. code-block:: text

   GET /v2.0/agents/159485b0-4b2d-47d3-a459-91904b2adff5/l3-routers

   200 OK
   {"routers": [
      {"id": "a7173b8a-376f-4833-887f-d455f1986ce3", "name": "web",
       "project_id": "admin", "admin_state_up": true, "status": "ACTIVE",
       "enable_snat": true, "external_gateway_info": null,
       "gw_port_id": null, "description": "", "availability_zones": [null],
       "distributed": false, "ha": false, "ha_vr_id": 0,
       "availability_zone_hints": [], "enable_default_route_ecmp": false,
       "enable_default_route_bfd": false, "routes": [], "flavor_id": null,
       "tags": [], "created_at": "2026-12-26T10:29:24Z",
       "updated_at": "2026-12-26T10:29:24Z", "revision_number": 1,
       "tenant_id": "admin"}]}

List a router's agents:

.. code-block:: text

   GET /v2.0/routers/a7173b8a-376f-4833-887f-d455f1986ce3/l3-agents

   200 OK
   {"agents": [
      {"id": "159485b0-4b2d-47d3-a459-91904b2adff5",
       "agent_type": "L3 agent", "binary": "neutron-l3-agent",
       "topic": "l3_agent", "host": "node1", "admin_state_up": true,
       "created_at": "2026-12-26 10:29:23",
       "started_at": "2026-12-26 10:29:23",
       "heartbeat_timestamp": "2026-12-27 10:29:23", "description": null,
       "resources_synced": null, "availability_zone": null, "alive": true,
       "configurations": {"agent_mode": "legacy"}, "resource_versions": {},
       "ha_chassis_priority": null, "ha_state": null}]}

Take a router off an agent:

.. code-block:: text

   DELETE /v2.0/agents/159485b0-4b2d-47d3-a459-91904b2adff5/l3-routers/a7173b8a-376f-4833-887f-d455f1986ce3

   204 No Content

List an agent's pools:

.. code-block:: text

   GET /v2.0/agents/85c80be6-daf2-4f9b-a31d-5a8440f873bd/loadbalancer-pools

   200 OK
   {"pools": [
      {"id": "0b264b05-383b-44a9-8115-2c4cb1d0f3d7", "project_id": "admin",
       "tenant_id": "admin", "admin_state_up": true, "name": "web",
       "description": "",
       "subnet_id": "38776637-75ae-444c-8f13-f8620fa74485",
       "protocol": "HTTP", "lb_method": "ROUND_ROBIN", "status": "ACTIVE",
       "status_description": null, "provider": "haproxy",
       "availability_zone_hints": [], "vip_id": null, "members": [],
       "health_monitors": [], "health_monitors_status": []}]}

Show a pool's agent:

.. code-block:: text

   GET /v2.0/lb/pools/0b264b05-383b-44a9-8115-2c4cb1d0f3d7/loadbalancer-agent

   200 OK
   {"agent": {
      "id": "85c80be6-daf2-4f9b-a31d-5a8440f873bd",
      "agent_type": "Loadbalancer agent",
      "binary": "neutron-loadbalancer-agent",
      "topic": "lbaas_process_on_host_agent", "host": "node2",
      "admin_state_up": true, "created_at": "2026-12-26 10:29:24",
      "started_at": "2026-12-26 10:29:24",
      "heartbeat_timestamp": "2026-12-27 10:29:24", "description": null,
      "alive": true, "availability_zone": null, "resources_synced": null,
      "configurations": {}, "resource_versions": {},
      "ha_chassis_priority": null}}

List an agent's devices:

.. code-block:: text

   GET /v2.0/agents/85c80be6-daf2-4f9b-a31d-5a8440f873bd/devices

   200 OK
   {"devices": [
      {"id": "a49fe990-f5ab-4aca-89c6-bf3233ffd25e", "name": "haproxy",
       "driver": "haproxy", "admin_state_up": true, "capacity": 100,
       "used": 1, "load": 0, "status": "ACTIVE",
       "status_description": null}]}

Show a device:

.. code-block:: text

   GET /v2.0/agents/85c80be6-daf2-4f9b-a31d-5a8440f873bd/devices/haproxy

   200 OK
   {"device": {
      "id": "a49fe990-f5ab-4aca-89c6-bf3233ffd25e", "name": "haproxy",
      "driver": "haproxy", "admin_state_up": true, "capacity": 100,
      "used": 1, "load": 0, "status": "ACTIVE", "status_description": null}}

Disable a device:

.. code-block:: text

   PUT /v2.0/agents/85c80be6-daf2-4f9b-a31d-5a8440f873bd/devices/haproxy
   {"device": {"admin_state_up": false}}

   200 OK
   {"device": {
      "id": "a49fe990-f5ab-4aca-89c6-bf3233ffd25e", "name": "haproxy",
      "driver": "haproxy", "admin_state_up": false, "capacity": 100,
      "used": 1, "load": 0, "status": "ACTIVE", "status_description": null}}
