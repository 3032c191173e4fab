.. Recorded by "python -m midonet_ext.tests.api_examples".

Create a pool:

.. code-block:: text

   POST /v2.0/lb/pools
   {"pool": {
      "name": "web", "lb_method": "ROUND_ROBIN",
      "subnet_id": "774001bf-93fb-4f68-8dc3-61dfafc04374",
      "protocol": "HTTP"}}

   201 Created
   {"pool": {
      "id": "a397c4cc-22b9-410e-9122-e8bd3a9cb29a", "project_id": "admin",
      "tenant_id": "admin", "admin_state_up": true, "name": "web",
      "description": "",
      "subnet_id": "774001bf-93fb-4f68-8dc3-61dfafc04374",
      "protocol": "HTTP", "lb_method": "ROUND_ROBIN",
      "status": "PENDING_CREATE", "status_description": null,
      "provider": "haproxy", "availability_zone_hints": [], "vip_id": null,
      "members": [], "health_monitors": [], "health_monitors_status": []}}

Change a pool:

.. code-block:: text

   PUT /v2.0/lb/pools/a397c4cc-22b9-410e-9122-e8bd3a9cb29a
   {"pool": {"lb_method": "LEAST_CONNECTIONS"}}

   200 OK
   {"pool": {
      "id": "a397c4cc-22b9-410e-9122-e8bd3a9cb29a", "project_id": "admin",
      "tenant_id": "admin", "admin_state_up": true, "name": "web",
      "description": "",
      "subnet_id": "774001bf-93fb-4f68-8dc3-61dfafc04374",
      "protocol": "HTTP", "lb_method": "LEAST_CONNECTIONS",
      "status": "PENDING_CREATE", "status_description": null,
      "provider": "haproxy", "availability_zone_hints": [], "vip_id": null,
      "members": [], "health_monitors": [], "health_monitors_status": []}}

List pools:

.. code-block:: text

   GET /v2.0/lb/pools?fields=id&fields=lb_method

   200 OK
   {"pools": [
      {"id": "a397c4cc-22b9-410e-9122-e8bd3a9cb29a",
       "lb_method": "LEAST_CONNECTIONS"}]}

Show a pool:

.. code-block:: text

   GET /v2.0/lb/pools/a397c4cc-22b9-410e-9122-e8bd3a9cb29a?fields=lb_method

   200 OK
   {"pool": {"lb_method": "LEAST_CONNECTIONS"}}

Create a member:

.. code-block:: text

   POST /v2.0/lb/members
   {"member": {
      "pool_id": "a397c4cc-22b9-410e-9122-e8bd3a9cb29a",
      "address": "10.0.1.20", "protocol_port": 8080}}

   201 Created
   {"member": {
      "id": "3f01c5f0-6d53-452b-81d8-66bef0b83305", "project_id": "admin",
      "tenant_id": "admin", "admin_state_up": true,
      "pool_id": "a397c4cc-22b9-410e-9122-e8bd3a9cb29a",
      "address": "10.0.1.20", "protocol_port": 8080, "weight": 1,
      "status": "PENDING_CREATE", "status_description": null}}

Change a member:

.. code-block:: text

   PUT /v2.0/lb/members/3f01c5f0-6d53-452b-81d8-66bef0b83305
   {"member": {"weight": 2}}

   200 OK
   {"member": {
      "id": "3f01c5f0-6d53-452b-81d8-66bef0b83305", "project_id": "admin",
      "tenant_id": "admin", "admin_state_up": true,
      "pool_id": "a397c4cc-22b9-410e-9122-e8bd3a9cb29a",
      "address": "10.0.1.20", "protocol_port": 8080, "weight": 2,
      "status": "PENDING_CREATE", "status_description": null}}

List members:

.. code-block:: text

   GET /v2.0/lb/members?fields=id&fields=weight

   200 OK
   {"members": [{"id": "3f01c5f0-6d53-452b-81d8-66bef0b83305", "weight": 2}]}

Show a member:

.. code-block:: text

   GET /v2.0/lb/members/3f01c5f0-6d53-452b-81d8-66bef0b83305?fields=weight

   200 OK
   {"member": {"weight": 2}}

Create a VIP:

.. code-block:: text

   POST /v2.0/lb/vips
   {"vip": {
      "pool_id": "a397c4cc-22b9-410e-9122-e8bd3a9cb29a",
      "protocol_port": 80,
      "subnet_id": "774001bf-93fb-4f68-8dc3-61dfafc04374",
      "protocol": "HTTP"}}

   201 Created
   {"vip": {
      "id": "ce73651f-ece1-4f63-94d5-776fcda15ca2", "project_id": "admin",
      "tenant_id": "admin", "admin_state_up": true, "name": "",
      "description": "", "pool_id": "a397c4cc-22b9-410e-9122-e8bd3a9cb29a",
      "subnet_id": "774001bf-93fb-4f68-8dc3-61dfafc04374",
      "port_id": "69b86907-9b5b-4fa5-b7c4-f8d785d111a3",
      "address": "10.0.1.79", "protocol": "HTTP", "protocol_port": 80,
      "status": "PENDING_CREATE", "status_description": null,
      "connection_limit": -1, "session_persistence": null}}

Change a VIP:

.. code-block:: text

   PUT /v2.0/lb/vips/ce73651f-ece1-4f63-94d5-776fcda15ca2
   {"vip": {"session_persistence": {"type": "HTTP_COOKIE"}}}

   200 OK
   {"vip": {
      "id": "ce73651f-ece1-4f63-94d5-776fcda15ca2", "project_id": "admin",
      "tenant_id": "admin", "admin_state_up": true, "name": "",
      "description": "", "pool_id": "a397c4cc-22b9-410e-9122-e8bd3a9cb29a",
      "subnet_id": "774001bf-93fb-4f68-8dc3-61dfafc04374",
      "port_id": "69b86907-9b5b-4fa5-b7c4-f8d785d111a3",
      "address": "10.0.1.79", "protocol": "HTTP", "protocol_port": 80,
      "status": "PENDING_CREATE", "status_description": null,
      "connection_limit": -1,
      "session_persistence": {"type": "HTTP_COOKIE"}}}

List VIPs:

.. code-block:: text

   GET /v2.0/lb/vips?fields=id&fields=session_persistence

   200 OK
   {"vips": [
      {"id": "ce73651f-ece1-4f63-94d5-776fcda15ca2",
       "session_persistence": {"type": "HTTP_COOKIE"}}]}

Show a VIP:

.. code-block:: text

   GET /v2.0/lb/vips/ce73651f-ece1-4f63-94d5-776fcda15ca2?fields=session_persistence

   200 OK
   {"vip": {"session_persistence": {"type": "HTTP_COOKIE"}}}

Create a health monitor:

.. code-block:: text

   POST /v2.0/lb/health_monitors
   {"health_monitor": {
      "type": "HTTP", "delay": 5, "timeout": 3, "max_retries": 2}}

   201 Created
   {"health_monitor": {
      "id": "5bbda58a-433c-40da-b8f3-b3ffec471182", "project_id": "admin",
      "tenant_id": "admin", "admin_state_up": true, "type": "HTTP",
      "delay": 5, "timeout": 3, "max_retries": 2, "http_method": "GET",
      "url_path": "/", "expected_codes": "200", "pools": []}}

Change a health monitor:

.. code-block:: text

   PUT /v2.0/lb/health_monitors/5bbda58a-433c-40da-b8f3-b3ffec471182
   {"health_monitor": {"url_path": "/health"}}

   200 OK
   {"health_monitor": {
      "id": "5bbda58a-433c-40da-b8f3-b3ffec471182", "project_id": "admin",
      "tenant_id": "admin", "admin_state_up": true, "type": "HTTP",
      "delay": 5, "timeout": 3, "max_retries": 2, "http_method": "GET",
      "url_path": "/health", "expected_codes": "200", "pools": []}}

List health monitors:

.. code-block:: text

   GET /v2.0/lb/health_monitors?fields=id&fields=url_path

   200 OK
   {"health_monitors": [
      {"id": "5bbda58a-433c-40da-b8f3-b3ffec471182", "url_path": "/health"}]}

Show a health monitor:

.. code-block:: text

   GET /v2.0/lb/health_monitors/5bbda58a-433c-40da-b8f3-b3ffec471182?fields=url_path

   200 OK
   {"health_monitor": {"url_path": "/health"}}

Add a health monitor to a pool:

.. code-block:: text

   POST /v2.0/lb/pools/a397c4cc-22b9-410e-9122-e8bd3a9cb29a/health_monitors
   {"health_monitor": {"id": "5bbda58a-433c-40da-b8f3-b3ffec471182"}}

   201 Created
   {"health_monitor": {}}

Show a pool's statistics:

.. code-block:: text

   GET /v2.0/lb/pools/a397c4cc-22b9-410e-9122-e8bd3a9cb29a/stats

   200 OK
   {"stats": {
      "bytes_in": 0, "bytes_out": 0, "total_connections": 0,
      "active_connections": 0}}

Take a health monitor off a pool:

.. code-block:: text

   DELETE /v2.0/lb/pools/a397c4cc-22b9-410e-9122-e8bd3a9cb29a/health_monitors/5bbda58a-433c-40da-b8f3-b3ffec471182

   204 No Content

Delete a health monitor:

.. code-block:: text

   DELETE /v2.0/lb/health_monitors/5bbda58a-433c-40da-b8f3-b3ffec471182

   204 No Content

Delete a VIP:

.. code-block:: text

   DELETE /v2.0/lb/vips/ce73651f-ece1-4f63-94d5-776fcda15ca2

   204 No Content

Delete a member:

.. code-block:: text

   DELETE /v2.0/lb/members/3f01c5f0-6d53-452b-81d8-66bef0b83305

   204 No Content

Delete a pool:

.. code-block:: text

   DELETE /v2.0/lb/pools/a397c4cc-22b9-410e-9122-e8bd3a9cb29a

   204 No Content
