.. Recorded by "python -m midonet_ext.tests.api_examples".

Create a pool:

.. code-block:: text

   POST /v2.0/lb/pools
   {"pool": {
      "name": "web", "lb_method": "ROUND_ROBIN",
      "subnet_id": "6db1cfde-a5c0-4ebd-b338-b493943e5e81",
      "protocol": "HTTP"}}

   201 Created
   {"pool": {
      "id": "5b5e0992-08c4-4a4b-8096-dd5c619035f1", "project_id": "admin",
      "tenant_id": "admin", "admin_state_up": true, "name": "web",
      "description": "",
      "subnet_id": "6db1cfde-a5c0-4ebd-b338-b493943e5e81",
      "protocol": "HTTP", "lb_method": "ROUND_ROBIN",
      "status": "PENDING_CREATE", "status_description": null,
      "provider": "haproxy", "availability_zone_hints": [], "vip_id": null,
      "members": [], "health_monitors": [], "health_monitors_status": []}}

Change a pool:

.. code-block:: text

   PUT /v2.0/lb/pools/5b5e0992-08c4-4a4b-8096-dd5c619035f1
   {"pool": {"lb_method": "LEAST_CONNECTIONS"}}

   200 OK
   {"pool": {
      "id": "5b5e0992-08c4-4a4b-8096-dd5c619035f1", "project_id": "admin",
      "tenant_id": "admin", "admin_state_up": true, "name": "web",
      "description": "",
      "subnet_id": "6db1cfde-a5c0-4ebd-b338-b493943e5e81",
      "protocol": "HTTP", "lb_method": "LEAST_CONNECTIONS",
      "status": "PENDING_CREATE", "status_description": null,
      "provider": "haproxy", "availability_zone_hints": [], "vip_id": null,
      "members": [], "health_monitors": [], "health_monitors_status": []}}

List pools:

.. code-block:: text

   GET /v2.0/lb/pools?fields=id&fields=lb_method

   200 OK
   {"pools": [
      {"id": "5b5e0992-08c4-4a4b-8096-dd5c619035f1",
       "lb_method": "LEAST_CONNECTIONS"}]}

Show a pool:

.. code-block:: text

   GET /v2.0/lb/pools/5b5e0992-08c4-4a4b-8096-dd5c619035f1?fields=lb_method

   200 OK
   {"pool": {"lb_method": "LEAST_CONNECTIONS"}}

Create a member:

.. code-block:: text

   POST /v2.0/lb/members
   {"member": {
      "pool_id": "5b5e0992-08c4-4a4b-8096-dd5c619035f1",
      "address": "10.0.1.20", "protocol_port": 8080}}

   201 Created
   {"member": {
      "id": "578cb729-1cbb-48af-9cb0-e6d7829a018d", "project_id": "admin",
      "tenant_id": "admin", "admin_state_up": true,
      "pool_id": "5b5e0992-08c4-4a4b-8096-dd5c619035f1",
      "address": "10.0.1.20", "protocol_port": 8080, "weight": 1,
      "status": "PENDING_CREATE", "status_description": null}}

Change a member:

.. code-block:: text

   PUT /v2.0/lb/members/578cb729-1cbb-48af-9cb0-e6d7829a018d
   {"member": {"weight": 2}}

   200 OK
   {"member": {
      "id": "578cb729-1cbb-48af-9cb0-e6d7829a018d", "project_id": "admin",
      "tenant_id": "admin", "admin_state_up": true,
      "pool_id": "5b5e0992-08c4-4a4b-8096-dd5c619035f1",
      "address": "10.0.1.20", "protocol_port": 8080, "weight": 2,
      "status": "PENDING_CREATE", "status_description": null}}

List members:

.. code-block:: text

   GET /v2.0/lb/members?fields=id&fields=weight

   200 OK
   {"members": [{"id": "578cb729-1cbb-48af-9cb0-e6d7829a018d", "weight": 2}]}

Show a member:

.. code-block:: text

   GET /v2.0/lb/members/578cb729-1cbb-48af-9cb0-e6d7829a018d?fields=weight

   200 OK
   {"member": {"weight": 2}}

Create a VIP:

.. code-block:: text

   POST /v2.0/lb/vips
   {"vip": {
      "pool_id": "5b5e0992-08c4-4a4b-8096-dd5c619035f1",
      "protocol_port": 80,
      "subnet_id": "6db1cfde-a5c0-4ebd-b338-b493943e5e81",
      "protocol": "HTTP"}}

   201 Created
   {"vip": {
      "id": "163c6e6e-f290-44ba-a6d0-1dfe1814872b", "project_id": "admin",
      "tenant_id": "admin", "admin_state_up": true, "name": "",
      "description": "", "pool_id": "5b5e0992-08c4-4a4b-8096-dd5c619035f1",
      "subnet_id": "6db1cfde-a5c0-4ebd-b338-b493943e5e81",
      "port_id": "bbd85677-017d-4d8b-924c-b02f451b0384",
      "address": "10.0.1.168", "protocol": "HTTP", "protocol_port": 80,
      "status": "PENDING_CREATE", "status_description": null,
      "connection_limit": -1, "session_persistence": null}}

Change a VIP:

.. code-block:: text

   PUT /v2.0/lb/vips/163c6e6e-f290-44ba-a6d0-1dfe1814872b
   {"vip": {"session_persistence": {"type": "HTTP_COOKIE"}}}

   200 OK
   {"vip": {
      "id": "163c6e6e-f290-44ba-a6d0-1dfe1814872b", "project_id": "admin",
      "tenant_id": "admin", "admin_state_up": true, "name": "",
      "description": "", "pool_id": "5b5e0992-08c4-4a4b-8096-dd5c619035f1",
      "subnet_id": "6db1cfde-a5c0-4ebd-b338-b493943e5e81",
      "port_id": "bbd85677-017d-4d8b-924c-b02f451b0384",
      "address": "10.0.1.168", "protocol": "HTTP", "protocol_port": 80,
      "status": "PENDING_CREATE", "status_description": null,
      "connection_limit": -1,
      "session_persistence": {"type": "HTTP_COOKIE"}}}

List VIPs:

.. code-block:: text

   GET /v2.0/lb/vips?fields=id&fields=session_persistence

   200 OK
   {"vips": [
      {"id": "163c6e6e-f290-44ba-a6d0-1dfe1814872b",
       "session_persistence": {"type": "HTTP_COOKIE"}}]}

Show a VIP:

.. code-block:: text

   GET /v2.0/lb/vips/163c6e6e-f290-44ba-a6d0-1dfe1814872b?fields=session_persistence

   200 OK
   {"vip": {"session_persistence": {"type": "HTTP_COOKIE"}}}

Create a health monitor:

.. code-block:: text

   POST /v2.0/lb/health_monitors
   {"health_monitor": {
      "type": "HTTP", "delay": 5, "timeout": 3, "max_retries": 2}}

   201 Created
   {"health_monitor": {
      "id": "1f4941b4-8801-4ca6-9b0b-9ca898da8f61", "project_id": "admin",
      "tenant_id": "admin", "admin_state_up": true, "type": "HTTP",
      "delay": 5, "timeout": 3, "max_retries": 2, "pools": [],
      "http_method": "GET", "url_path": "/", "expected_codes": "200"}}

Change a health monitor:

.. code-block:: text

   PUT /v2.0/lb/health_monitors/1f4941b4-8801-4ca6-9b0b-9ca898da8f61
   {"health_monitor": {"url_path": "/health"}}

   200 OK
   {"health_monitor": {
      "id": "1f4941b4-8801-4ca6-9b0b-9ca898da8f61", "project_id": "admin",
      "tenant_id": "admin", "admin_state_up": true, "type": "HTTP",
      "delay": 5, "timeout": 3, "max_retries": 2, "pools": [],
      "http_method": "GET", "url_path": "/health", "expected_codes": "200"}}

List health monitors:

.. code-block:: text

   GET /v2.0/lb/health_monitors?fields=id&fields=url_path

   200 OK
   {"health_monitors": [
      {"id": "1f4941b4-8801-4ca6-9b0b-9ca898da8f61", "url_path": "/health"}]}

Show a health monitor:

.. code-block:: text

   GET /v2.0/lb/health_monitors/1f4941b4-8801-4ca6-9b0b-9ca898da8f61?fields=url_path

   200 OK
   {"health_monitor": {"url_path": "/health"}}

Add a health monitor to a pool:

.. code-block:: text

   POST /v2.0/lb/pools/5b5e0992-08c4-4a4b-8096-dd5c619035f1/health_monitors
   {"health_monitor": {"id": "1f4941b4-8801-4ca6-9b0b-9ca898da8f61"}}

   201 Created
   {"health_monitor": {}}

Show a pool's statistics:

.. code-block:: text

   GET /v2.0/lb/pools/5b5e0992-08c4-4a4b-8096-dd5c619035f1/stats

   200 OK
   {"stats": {
      "bytes_in": 0, "bytes_out": 0, "total_connections": 0,
      "active_connections": 0}}

Take a health monitor off a pool:

.. code-block:: text

   DELETE /v2.0/lb/pools/5b5e0992-08c4-4a4b-8096-dd5c619035f1/health_monitors/1f4941b4-8801-4ca6-9b0b-9ca898da8f61

   204 No Content

Delete a health monitor:

.. code-block:: text

   DELETE /v2.0/lb/health_monitors/1f4941b4-8801-4ca6-9b0b-9ca898da8f61

   204 No Content

Delete a VIP:

.. code-block:: text

   DELETE /v2.0/lb/vips/163c6e6e-f290-44ba-a6d0-1dfe1814872b

   204 No Content

Delete a member:

.. code-block:: text

   DELETE /v2.0/lb/members/578cb729-1cbb-48af-9cb0-e6d7829a018d

   204 No Content

Delete a pool:

.. code-block:: text

   DELETE /v2.0/lb/pools/5b5e0992-08c4-4a4b-8096-dd5c619035f1

   204 No Content
