---
features:
  - |
    The firewall lets an open connection's packets skip the rules until the
    policy changes, and a new connection costs little even among 10,000
    overlapping rules.
  - |
    ``openstack firewall group trace`` names the rule that decides on a
    connection. ``counter list`` shows each rule's packets and bytes, ``log set``
    switches on a log of denied connections, and ``policy check`` finds rules
    that can never match.
upgrade:
  - |
    The firewall now uses the lower 16 bits of the conntrack mark on routers that
    have a group. Anything else of yours that uses them there must stop.
