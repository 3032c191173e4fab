.. Recorded by "python -m midonet_ext.tests.api_examples".

Schedule a network:

.. code-block:: text

   POST /v2.0/agents/42a8e369-52a4-4adf-ac21-590ab56a0c3b/dhcp-networks
   {"network_id": "17ed05d4-9acd-450c-a461-e0a9e3b3e76c"}

   201 Created
   null

List an agent's networks:

.. code-block:: text

   GET /v2.0/agents/42a8e369-52a4-4adf-ac21-590ab56a0c3b/dhcp-networks

   200 OK
   {"networks": [
      {"id": "17ed05d4-9acd-450c-a461-e0a9e3b3e76c", "name": "web",
       "tenant_id": "admin", "project_id": "admin", "admin_state_up": true,
       "mtu": 1450, "status": "ACTIVE", "subnets": [],
       "standard_attr_id": 22, "shared": false,
       "availability_zone_hints": [], "availability_zones": [null],
       "ipv4_address_scope": null, "ipv6_address_scope": null,
       "router:external": false, "qinq": false, "vlan_transparent": false,
       "description": "", "tags": [], "created_at": "2026-12-26T21:38:25Z",
       "updated_at": "2026-12-26T21:38:25Z", "revision_number": 1,
       "provider:network_type": "vxlan", "provider:physical_network": null,
       "provider:segmentation_id": 310}]}

List a network's agents:

.. code-block:: text

   GET /v2.0/networks/17ed05d4-9acd-450c-a461-e0a9e3b3e76c/dhcp-agents

   200 OK
   {"agents": [
      {"id": "42a8e369-52a4-4adf-ac21-590ab56a0c3b",
       "agent_type": "DHCP agent", "binary": "neutron-dhcp-agent",
       "topic": "dhcp_agent", "host": "node1", "admin_state_up": true,
       "created_at": "2026-12-26 21:38:25",
       "started_at": "2026-12-26 21:38:25",
       "heartbeat_timestamp": "2026-12-27 21:38:25", "description": null,
       "resources_synced": null, "availability_zone": null, "alive": true,
       "configurations": {"agent_mode": "legacy"}, "resource_versions": {},
       "ha_chassis_priority": null}]}

Take a network off an agent:

.. code-block:: text

   DELETE /v2.0/agents/42a8e369-52a4-4adf-ac21-590ab56a0c3b/dhcp-networks/17ed05d4-9acd-450c-a461-e0a9e3b3e76c

   204 No Content

Schedule a router:

.. code-block:: text

   POST /v2.0/agents/d1cf56b3-0555-4b7c-ac70-37903451ee03/l3-routers
   {"router_id": "414cbc25-f341-4d3d-959d-a0e0ddb3a5c6"}

   201 Created
   null

List an agent's routers:

.. code-block:: text

   GET /v2.0/agents/d1cf56b3-0555-4b7c-ac70-37903451ee03/l3-routers

   200 OK
   {"routers": [
      {"id": "414cbc25-f341-4d3d-959d-a0e0ddb3a5c6", "name": "web",
       "project_id": "admin", "admin_state_up": true, "status": "ACTIVE",
       "enable_snat": true, "external_gateway_info": null,
       "gw_port_id": null, "description": "", "availability_zones": [null],
       "status_description": null, "distributed": false, "ha": false,
       "ha_vr_id": 0, "availability_zone_hints": [],
       "enable_default_route_ecmp": false,
       "enable_default_route_bfd": false, "routes": [], "flavor_id": null,
       "tags": [], "created_at": "2026-12-26T21:38:26Z",
       "updated_at": "2026-12-26T21:38:26Z", "revision_number": 1,
       "tenant_id": "admin"}]}

List a router's agents:

.. code-block:: text

   GET /v2.0/routers/414cbc25-f341-4d3d-959d-a0e0ddb3a5c6/l3-agents

   200 OK
   {"agents": [
      {"id": "d1cf56b3-0555-4b7c-ac70-37903451ee03",
       "agent_type": "L3 agent", "binary": "neutron-l3-agent",
       "topic": "l3_agent", "host": "node1", "admin_state_up": true,
       "created_at": "2026-12-26 21:38:25",
       "started_at": "2026-12-26 21:38:25",
       "heartbeat_timestamp": "2026-12-27 21:38:25", "description": null,
       "resources_synced": null, "availability_zone": null, "alive": true,
       "configurations": {"agent_mode": "legacy"}, "resource_versions": {},
       "ha_chassis_priority": null, "ha_state": null}]}

Take a router off an agent:

.. code-block:: text

   DELETE /v2.0/agents/d1cf56b3-0555-4b7c-ac70-37903451ee03/l3-routers/414cbc25-f341-4d3d-959d-a0e0ddb3a5c6

   204 No Content

List an agent's pools:

.. code-block:: text

   GET /v2.0/agents/5bacf6c9-93d1-426e-83dd-65143ff956e3/loadbalancer-pools

   200 OK
   {"pools": [
      {"id": "86570960-8612-4e16-87f0-62a6190fc289", "project_id": "admin",
       "tenant_id": "admin", "admin_state_up": true, "name": "web",
       "description": "",
       "subnet_id": "5c0d7bb3-3d4f-4e32-8683-a612c03d8a56",
       "protocol": "HTTP", "lb_method": "ROUND_ROBIN", "status": "ACTIVE",
       "status_description": null, "provider": "haproxy",
       "availability_zone_hints": [], "vip_id": null, "members": [],
       "health_monitors": [], "health_monitors_status": []}]}

Show a pool's agent:

.. code-block:: text

   GET /v2.0/lb/pools/86570960-8612-4e16-87f0-62a6190fc289/loadbalancer-agent

   200 OK
   {"agent": {
      "id": "5bacf6c9-93d1-426e-83dd-65143ff956e3",
      "agent_type": "Loadbalancer agent",
      "binary": "neutron-loadbalancer-agent",
      "topic": "lbaas_process_on_host_agent", "host": "node2",
      "admin_state_up": true, "created_at": "2026-12-26 21:38:27",
      "started_at": "2026-12-26 21:38:27",
      "heartbeat_timestamp": "2026-12-27 21:38:27", "description": null,
      "alive": true, "availability_zone": null, "resources_synced": null,
      "configurations": {}, "resource_versions": {},
      "ha_chassis_priority": null}}

List an agent's devices:

.. code-block:: text

   GET /v2.0/agents/5bacf6c9-93d1-426e-83dd-65143ff956e3/devices

   200 OK
   {"devices": [
      {"id": "1a037972-f317-4640-9807-52a5551905b1", "name": "haproxy",
       "driver": "haproxy", "admin_state_up": true, "capacity": 100,
       "used": 1, "load": 0, "status": "ACTIVE",
       "status_description": null}]}

Show a device:

.. code-block:: text

   GET /v2.0/agents/5bacf6c9-93d1-426e-83dd-65143ff956e3/devices/haproxy

   200 OK
   {"device": {
      "id": "1a037972-f317-4640-9807-52a5551905b1", "name": "haproxy",
      "driver": "haproxy", "admin_state_up": true, "capacity": 100,
      "used": 1, "load": 0, "status": "ACTIVE", "status_description": null}}

Disable a device:

.. code-block:: text

   PUT /v2.0/agents/5bacf6c9-93d1-426e-83dd-65143ff956e3/devices/haproxy
   {"device": {"admin_state_up": false}}

   200 OK
   {"device": {
      "id": "1a037972-f317-4640-9807-52a5551905b1", "name": "haproxy",
      "driver": "haproxy", "admin_state_up": false, "capacity": 100,
      "used": 1, "load": 0, "status": "ACTIVE", "status_description": null}}
