---
fixes:
  - |
    If ``nft`` and iptables both failed on a node, a router's guarded ports
    could stay closed after they had recovered. The ports now open again.
