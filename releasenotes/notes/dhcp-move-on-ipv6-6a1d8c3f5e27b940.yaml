---
fixes:
  - |
    A DHCP server that a drain moves keeps its IPv6 addresses, if the target node
    runs this package's L3 agent.
