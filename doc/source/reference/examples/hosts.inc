.. Recorded by "python -m midonet_ext.tests.api_examples".

Search the hosts:

.. code-block:: text

   GET /v2.0/midonet_hosts?name=edge-1&state=down

   200 OK
   {"midonet_hosts": [
      {"id": "df9d74d1-6799-4a31-971c-46fbfb1bd01f", "host": "edge-12",
       "description": null, "state": "down", "stale": false,
       "interfaces": [
         {"name": "eth0",
          "ip_addresses": ["192.0.2.40", "fe80::5054:ff:4:1"]},
         {"name": "lo", "ip_addresses": ["127.0.0.1", "::1"]}],
       "shared_addresses": {}, "membership": "ACTIVE",
       "tunnel_ip": "192.0.2.40", "status_description": null,
       "findings": [
         {"kind": "member_dead", "detail": "its agent is not running",
          "advice": "Start the host's MidoNet agent. If the host was re-installed, hand the membership over to the new host."}],
       "bound_ports": 0}],
    "midonet_hosts_links": [
      {"rel": "previous",
       "href": "http://127.0.0.1:27439/v2.0/midonet_hosts?name=edge-1&state=down&marker=df9d74d1-6799-4a31-971c-46fbfb1bd01f&page_reverse=True"}]}

Show a host:

.. code-block:: text

   GET /v2.0/midonet_hosts/d1df80e9-cc45-44c0-91b1-454e2ee6f63c

   200 OK
   {"midonet_host": {
      "id": "d1df80e9-cc45-44c0-91b1-454e2ee6f63c", "host": "compute-2",
      "description": null, "state": "up", "stale": false,
      "interfaces": [
        {"name": "eth0",
         "ip_addresses": ["192.0.2.12", "fe80::5054:ff:2:1"]},
        {"name": "lo", "ip_addresses": ["127.0.0.1", "::1"]}],
      "shared_addresses": {}, "membership": "ACTIVE",
      "tunnel_ip": "192.0.2.12", "status_description": null, "findings": [],
      "bound_ports": 0}}

See how current the hosts are:

.. code-block:: text

   GET /v2.0/midonet_cluster

   200 OK
   {"midonet_cluster": {
      "stale": false, "read_at": "2026-12-29T14:49:42Z", "error": null,
      "findings": []}}
