---
features:
  - |
    ``neutron-l3-agent-midonet`` loads ``extension_drivers``, and keeps one
    extension's failure from the others and from the routers.
  - |
    The service plugin ``midonet_firewall`` and the extension ``firewall``
    enforce the FWaaS v2 API on routers with nftables, and fail closed.
    Network nodes need ``nftables``. Enable the plugin before the extension.
