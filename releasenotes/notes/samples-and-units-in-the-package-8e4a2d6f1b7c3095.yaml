---
features:
  - |
    ``pip install`` puts the sample files, the systemd units and the alert
    rules in ``share/midonet-ext`` of the Python environment. The agents'
    samples list ``interface_driver``, ``root_helper`` and the other Neutron
    options that an agent needs.
fixes:
  - |
    The L3 agents' units wait for the L3 agent that they replace to stop. Copy
    the units again to get this.
