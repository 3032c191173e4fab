.. Recorded by "python -m midonet_ext.tests.api_examples".

Create a pool:

.. code-block:: text

   POST /v2.0/lb/pools
   {"pool": {
      "name": "web", "lb_method": "ROUND_ROBIN",
      "subnet_id": "a60a8914-34f0-4e02-9e66-89899cfb7e08",
      "protocol": "HTTP"}}

   201 Created
   {"pool": {
      "id": "8e0f7e17-66a1-43a8-ab34-4bab9d57e31f", "project_id": "admin",
      "tenant_id": "admin", "admin_state_up": true, "name": "web",
      "description": "",
      "subnet_id": "a60a8914-34f0-4e02-9e66-89899cfb7e08",
      "protocol": "HTTP", "lb_method": "ROUND_ROBIN",
      "status": "PENDING_CREATE", "status_description": null,
      "provider": "haproxy", "availability_zone_hints": [], "vip_id": null,
      "members": [], "health_monitors": [], "health_monitors_status": []}}

Change a pool:

.. code-block:: text

   PUT /v2.0/lb/pools/8e0f7e17-66a1-43a8-ab34-4bab9d57e31f
   {"pool": {"lb_method": "LEAST_CONNECTIONS"}}

   200 OK
   {"pool": {
      "id": "8e0f7e17-66a1-43a8-ab34-4bab9d57e31f", "project_id": "admin",
      "tenant_id": "admin", "admin_state_up": true, "name": "web",
      "description": "",
      "subnet_id": "a60a8914-34f0-4e02-9e66-89899cfb7e08",
      "protocol": "HTTP", "lb_method": "LEAST_CONNECTIONS",
      "status": "PENDING_CREATE", "status_description": null,
      "provider": "haproxy", "availability_zone_hints": [], "vip_id": null,
      "members": [], "health_monitors": [], "health_monitors_status": []}}

List pools:

.. code-block:: text

   GET /v2.0/lb/pools?fields=id&fields=lb_method

   200 OK
   {"pools": [
      {"id": "8e0f7e17-66a1-43a8-ab34-4bab9d57e31f",
       "lb_method": "LEAST_CONNECTIONS"}]}

Show a pool:

.. code-block:: text

   GET /v2.0/lb/pools/8e0f7e17-66a1-43a8-ab34-4bab9d57e31f?fields=lb_method

   200 OK
   {"pool": {"lb_method": "LEAST_CONNECTIONS"}}

Create a member:

.. code-block:: text

   POST /v2.0/lb/members
   {"member": {
      "pool_id": "8e0f7e17-66a1-43a8-ab34-4bab9d57e31f",
      "address": "10.0.1.20", "protocol_port": 8080}}

   201 Created
   {"member": {
      "id": "9a514679-29f3-4138-890b-4d15a2069e22", "project_id": "admin",
      "tenant_id": "admin", "admin_state_up": true,
      "pool_id": "8e0f7e17-66a1-43a8-ab34-4bab9d57e31f",
      "address": "10.0.1.20", "protocol_port": 8080, "weight": 1,
      "status": "PENDING_CREATE", "status_description": null}}

Change a member:

.. code-block:: text

   PUT /v2.0/lb/members/9a514679-29f3-4138-890b-4d15a2069e22
   {"member": {"weight": 2}}

   200 OK
   {"member": {
      "id": "9a514679-29f3-4138-890b-4d15a2069e22", "project_id": "admin",
      "tenant_id": "admin", "admin_state_up": true,
      "pool_id": "8e0f7e17-66a1-43a8-ab34-4bab9d57e31f",
      "address": "10.0.1.20", "protocol_port": 8080, "weight": 2,
      "status": "PENDING_CREATE", "status_description": null}}

List members:

.. code-block:: text

   GET /v2.0/lb/members?fields=id&fields=weight

   200 OK
   {"members": [{"id": "9a514679-29f3-4138-890b-4d15a2069e22", "weight": 2}]}

Show a member:

.. code-block:: text

   GET /v2.0/lb/members/9a514679-29f3-4138-890b-4d15a2069e22?fields=weight

   200 OK
   {"member": {"weight": 2}}

Create a VIP:

.. code-block:: text

   POST /v2.0/lb/vips
   {"vip": {
      "pool_id": "8e0f7e17-66a1-43a8-ab34-4bab9d57e31f",
      "protocol_port": 80,
      "subnet_id": "a60a8914-34f0-4e02-9e66-89899cfb7e08",
      "protocol": "HTTP"}}

   201 Created
   {"vip": {
      "id": "c282e877-0365-4bc1-882f-ffad7cfd63e4", "project_id": "admin",
      "tenant_id": "admin", "admin_state_up": true, "name": "",
      "description": "", "pool_id": "8e0f7e17-66a1-43a8-ab34-4bab9d57e31f",
      "subnet_id": "a60a8914-34f0-4e02-9e66-89899cfb7e08",
      "port_id": "5e5bd263-5a89-43ab-b773-1132db046c6d",
      "address": "10.0.1.120", "protocol": "HTTP", "protocol_port": 80,
      "status": "PENDING_CREATE", "status_description": null,
      "connection_limit": -1, "session_persistence": null}}

Change a VIP:

.. code-block:: text

   PUT /v2.0/lb/vips/c282e877-0365-4bc1-882f-ffad7cfd63e4
   {"vip": {"session_persistence": {"type": "HTTP_COOKIE"}}}

   200 OK
   {"vip": {
      "id": "c282e877-0365-4bc1-882f-ffad7cfd63e4", "project_id": "admin",
      "tenant_id": "admin", "admin_state_up": true, "name": "",
      "description": "", "pool_id": "8e0f7e17-66a1-43a8-ab34-4bab9d57e31f",
      "subnet_id": "a60a8914-34f0-4e02-9e66-89899cfb7e08",
      "port_id": "5e5bd263-5a89-43ab-b773-1132db046c6d",
      "address": "10.0.1.120", "protocol": "HTTP", "protocol_port": 80,
      "status": "PENDING_CREATE", "status_description": null,
      "connection_limit": -1,
      "session_persistence": {"type": "HTTP_COOKIE"}}}

List VIPs:

.. code-block:: text

   GET /v2.0/lb/vips?fields=id&fields=session_persistence

   200 OK
   {"vips": [
      {"id": "c282e877-0365-4bc1-882f-ffad7cfd63e4",
       "session_persistence": {"type": "HTTP_COOKIE"}}]}

Show a VIP:

.. code-block:: text

   GET /v2.0/lb/vips/c282e877-0365-4bc1-882f-ffad7cfd63e4?fields=session_persistence

   200 OK
   {"vip": {"session_persistence": {"type": "HTTP_COOKIE"}}}

Create a health monitor:

.. code-block:: text

   POST /v2.0/lb/health_monitors
   {"health_monitor": {
      "type": "HTTP", "delay": 5, "timeout": 3, "max_retries": 2}}

   201 Created
   {"health_monitor": {
      "id": "e0b3f2ae-d530-4f59-b1fd-d9610ea2869b", "project_id": "admin",
      "tenant_id": "admin", "admin_state_up": true, "type": "HTTP",
      "delay": 5, "timeout": 3, "max_retries": 2, "pools": [],
      "http_method": "GET", "url_path": "/", "expected_codes": "200"}}

Change a health monitor:

.. code-block:: text

   PUT /v2.0/lb/health_monitors/e0b3f2ae-d530-4f59-b1fd-d9610ea2869b
   {"health_monitor": {"url_path": "/health"}}

   200 OK
   {"health_monitor": {
      "id": "e0b3f2ae-d530-4f59-b1fd-d9610ea2869b", "project_id": "admin",
      "tenant_id": "admin", "admin_state_up": true, "type": "HTTP",
      "delay": 5, "timeout": 3, "max_retries": 2, "pools": [],
      "http_method": "GET", "url_path": "/health", "expected_codes": "200"}}

List health monitors:

.. code-block:: text

   GET /v2.0/lb/health_monitors?fields=id&fields=url_path

   200 OK
   {"health_monitors": [
      {"id": "e0b3f2ae-d530-4f59-b1fd-d9610ea2869b", "url_path": "/health"}]}

Show a health monitor:

.. code-block:: text

   GET /v2.0/lb/health_monitors/e0b3f2ae-d530-4f59-b1fd-d9610ea2869b?fields=url_path

   200 OK
   {"health_monitor": {"url_path": "/health"}}

Add a health monitor to a pool:

.. code-block:: text

   POST /v2.0/lb/pools/8e0f7e17-66a1-43a8-ab34-4bab9d57e31f/health_monitors
   {"health_monitor": {"id": "e0b3f2ae-d530-4f59-b1fd-d9610ea2869b"}}

   201 Created
   {"health_monitor": {}}

Show a pool's statistics:

.. code-block:: text

   GET /v2.0/lb/pools/8e0f7e17-66a1-43a8-ab34-4bab9d57e31f/stats

   200 OK
   {"stats": {
      "bytes_in": 0, "bytes_out": 0, "total_connections": 0,
      "active_connections": 0}}

Take a health monitor off a pool:

.. code-block:: text

   DELETE /v2.0/lb/pools/8e0f7e17-66a1-43a8-ab34-4bab9d57e31f/health_monitors/e0b3f2ae-d530-4f59-b1fd-d9610ea2869b

   204 No Content

Delete a health monitor:

.. code-block:: text

   DELETE /v2.0/lb/health_monitors/e0b3f2ae-d530-4f59-b1fd-d9610ea2869b

   204 No Content

Delete a VIP:

.. code-block:: text

   DELETE /v2.0/lb/vips/c282e877-0365-4bc1-882f-ffad7cfd63e4

   204 No Content

Delete a member:

.. code-block:: text

   DELETE /v2.0/lb/members/9a514679-29f3-4138-890b-4d15a2069e22

   204 No Content

Delete a pool:

.. code-block:: text

   DELETE /v2.0/lb/pools/8e0f7e17-66a1-43a8-ab34-4bab9d57e31f

   204 No Content
