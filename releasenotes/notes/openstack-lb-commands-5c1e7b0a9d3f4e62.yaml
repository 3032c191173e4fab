---
features:
  - |
    ``openstack network lb`` manages pools, VIPs, members and monitors, so you
    can do without the ``neutron`` command. It works beside Octavia's client.
