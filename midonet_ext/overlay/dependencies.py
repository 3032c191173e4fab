# SPDX-License-Identifier: Apache-2.0
"""Find what an object depends on in the cluster. Nothing here does I/O."""

import collections
from collections.abc import Iterable

from midonet_ext.cluster import documents

Document = documents.Document

# These kinds also depend on objects that their documents do not name.
ROUTED_KINDS = documents.Kind.ROUTES, documents.Kind.FLOATING_IP


class Index:
    """Knows which of some objects a route or a floating IP would need."""

    def __init__(self, candidates: Iterable[Document | None]) -> None:
        # Subnets by their network's id, and ports by their router's.
        self._nearby: dict[str, list[Document]] = collections.defaultdict(list)
        for each in candidates:
            if isinstance(each, documents.Subnet):
                self._nearby[each.network_id].append(each)
            elif isinstance(each, documents.Port) and each.router_id:
                self._nearby[each.router_id].append(each)

    def parents(self, document: Document) -> list[documents.Key]:
        """Return the parents that it names, and the candidates it needs."""
        named = document.parents
        if document.kind not in ROUTED_KINDS:
            return named
        return named + [
            candidate.key
            for parent in named
            for candidate in self._nearby.get(parent.id, ())
            if _needs(document, candidate)
        ]


def _needs(document: Document, other: Document) -> bool:
    match document, other:
        case documents.Routes(routes=routes), documents.Port(link=link):
            prefix = link and link.address
            return bool(prefix) and any(
                documents.contains(str(prefix), each.nexthop)
                for each in routes
            )
        case documents.FloatingIp() as floating_ip, documents.Port() as port:
            return port.network_id == floating_ip.floating_network_id
        case documents.FloatingIp() as floating_ip, documents.Subnet(
            cidr=cidr
        ):
            return documents.contains(cidr, floating_ip.floating_ip_address)
    return False
