.. Recorded by "python -m midonet_ext.tests.api_examples".

Schedule a network:

.. code-block:: text

   POST /v2.0/agents/0d6e7d56-e08b-43d5-9f8d-bfc54df16312/dhcp-networks
   {"network_id": "f5be4838-b6fe-42bc-80cf-a5ca1846dcdb"}

   201 Created
   null

List an agent's networks:

.. code-block:: text

   GET /v2.0/agents/0d6e7d56-e08b-43d5-9f8d-bfc54df16312/dhcp-networks

   200 OK
   {"networks": [
      {"id": "f5be4838-b6fe-42bc-80cf-a5ca1846dcdb", "name": "web",
       "tenant_id": "admin", "project_id": "admin", "admin_state_up": true,
       "mtu": 1450, "status": "ACTIVE", "subnets": [],
       "standard_attr_id": 22, "shared": false,
       "availability_zone_hints": [], "availability_zones": [null],
       "ipv4_address_scope": null, "ipv6_address_scope": null,
       "router:external": false, "qinq": false, "vlan_transparent": false,
       "description": "", "tags": [], "created_at": "2026-12-29T20:55:51Z",
       "updated_at": "2026-12-29T20:55:51Z", "revision_number": 1,
       "provider:network_type": "vxlan", "provider:physical_network": null,
       "provider:segmentation_id": 393}]}

List a network's agents:

.. code-block:: text

   GET /v2.0/networks/f5be4838-b6fe-42bc-80cf-a5ca1846dcdb/dhcp-agents

   200 OK
   {"agents": [
      {"id": "0d6e7d56-e08b-43d5-9f8d-bfc54df16312",
       "agent_type": "DHCP agent", "binary": "neutron-dhcp-agent",
       "topic": "dhcp_agent", "host": "node1", "admin_state_up": true,
       "created_at": "2026-12-29 20:55:51",
       "started_at": "2026-12-29 20:55:51",
       "heartbeat_timestamp": "2026-12-30 20:55:51", "description": null,
       "resources_synced": null, "availability_zone": null, "alive": true,
       "configurations": {"agent_mode": "legacy"}, "resource_versions": {},
       "ha_chassis_priority": null}]}

Take a network off an agent:

.. code-block:: text

   DELETE /v2.0/agents/0d6e7d56-e08b-43d5-9f8d-bfc54df16312/dhcp-networks/f5be4838-b6fe-42bc-80cf-a5ca1846dcdb

   204 No Content

Schedule a router:

.. code-block:: text

   POST /v2.0/agents/e520e734-7777-4414-a968-5cec1fe227d8/l3-routers
   {"router_id": "0d07fd79-37f3-43bd-92e8-3c173dd45ff2"}

   201 Created
   null

List an agent's routers:

.. code-block:: text

   GET /v2.0/agents/e520e734-7777-4414-a968-5cec1fe227d8/l3-routers

   200 OK
   {"routers": [
      {"id": "0d07fd79-37f3-43bd-92e8-3c173dd45ff2", "name": "web",
       "project_id": "admin", "admin_state_up": true, "status": "ACTIVE",
       "enable_snat": true, "external_gateway_info": null,
       "gw_port_id": null, "description": "", "availability_zones": [null],
       "status_description": null, "distributed": false, "ha": false,
       "ha_vr_id": 0, "availability_zone_hints": [],
       "enable_default_route_ecmp": false,
       "enable_default_route_bfd": false, "routes": [], "flavor_id": null,
       "tags": [], "created_at": "2026-12-29T20:55:51Z",
       "updated_at": "2026-12-29T20:55:51Z", "revision_number": 1,
       "tenant_id": "admin"}]}

List a router's agents:

.. code-block:: text

   GET /v2.0/routers/0d07fd79-37f3-43bd-92e8-3c173dd45ff2/l3-agents

   200 OK
   {"agents": [
      {"id": "e520e734-7777-4414-a968-5cec1fe227d8",
       "agent_type": "L3 agent", "binary": "neutron-l3-agent",
       "topic": "l3_agent", "host": "node1", "admin_state_up": true,
       "created_at": "2026-12-29 20:55:51",
       "started_at": "2026-12-29 20:55:51",
       "heartbeat_timestamp": "2026-12-30 20:55:51", "description": null,
       "resources_synced": null, "availability_zone": null, "alive": true,
       "configurations": {"agent_mode": "legacy"}, "resource_versions": {},
       "ha_chassis_priority": null, "ha_state": null}]}

Take a router off an agent:

.. code-block:: text

   DELETE /v2.0/agents/e520e734-7777-4414-a968-5cec1fe227d8/l3-routers/0d07fd79-37f3-43bd-92e8-3c173dd45ff2

   204 No Content

List an agent's pools:

.. code-block:: text

   GET /v2.0/agents/5fe3d081-fec2-469e-9291-4866e674ff43/loadbalancer-pools

   200 OK
   {"pools": [
      {"id": "38438022-3134-4acc-a0bc-f865582fd1e0", "project_id": "admin",
       "tenant_id": "admin", "admin_state_up": true, "name": "web",
       "description": "",
       "subnet_id": "50732cb9-6463-4f33-87d6-4cc3946a2fb0",
       "protocol": "HTTP", "lb_method": "ROUND_ROBIN", "status": "ACTIVE",
       "status_description": null, "provider": "haproxy",
       "availability_zone_hints": [], "vip_id": null, "members": [],
       "health_monitors": [], "health_monitors_status": []}]}

Show a pool's agent:

.. code-block:: text

   GET /v2.0/lb/pools/38438022-3134-4acc-a0bc-f865582fd1e0/loadbalancer-agent

   200 OK
   {"agent": {
      "id": "5fe3d081-fec2-469e-9291-4866e674ff43",
      "agent_type": "Loadbalancer agent",
      "binary": "neutron-loadbalancer-agent",
      "topic": "lbaas_process_on_host_agent", "host": "node2",
      "admin_state_up": true, "created_at": "2026-12-29 20:55:51",
      "started_at": "2026-12-29 20:55:51",
      "heartbeat_timestamp": "2026-12-30 20:55:51", "description": null,
      "alive": true, "availability_zone": null, "resources_synced": null,
      "configurations": {}, "resource_versions": {},
      "ha_chassis_priority": null}}

List an agent's devices:

.. code-block:: text

   GET /v2.0/agents/5fe3d081-fec2-469e-9291-4866e674ff43/devices

   200 OK
   {"devices": [
      {"id": "acc5c42e-9de7-4afe-8c89-66e0a867e2a9", "name": "haproxy",
       "driver": "haproxy", "admin_state_up": true, "capacity": 100,
       "used": 1, "load": 0, "status": "ACTIVE",
       "status_description": null}]}

Show a device:

.. code-block:: text

   GET /v2.0/agents/5fe3d081-fec2-469e-9291-4866e674ff43/devices/haproxy

   200 OK
   {"device": {
      "id": "acc5c42e-9de7-4afe-8c89-66e0a867e2a9", "name": "haproxy",
      "driver": "haproxy", "admin_state_up": true, "capacity": 100,
      "used": 1, "load": 0, "status": "ACTIVE", "status_description": null}}

Disable a device:

.. code-block:: text

   PUT /v2.0/agents/5fe3d081-fec2-469e-9291-4866e674ff43/devices/haproxy
   {"device": {"admin_state_up": false}}

   200 OK
   {"device": {
      "id": "acc5c42e-9de7-4afe-8c89-66e0a867e2a9", "name": "haproxy",
      "driver": "haproxy", "admin_state_up": false, "capacity": 100,
      "used": 1, "load": 0, "status": "ACTIVE", "status_description": null}}
