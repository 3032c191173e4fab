# SPDX-License-Identifier: Apache-2.0
"""The cluster's REST API: hosts, tunnel zones and their members."""

import logging
from typing import Self

from midonetclient.neutron import host
from midonetclient.neutron import tunnel_zone

from midonet_ext.cluster import model
from midonet_ext.cluster import transport
from midonet_ext.common import http
from midonet_ext.common import http_errors

# It logs every call at INFO, and two of those log calls are malformed.
logging.getLogger('midonetclient').setLevel(logging.WARNING)


class _Api(host.HostClientMixin, tunnel_zone.TunnelZoneClientMixin):
    """midonetclient's calls, over our own transport."""

    def __init__(self, endpoint: http.RestEndpoint) -> None:
        super().__init__()
        self.base_uri = base = endpoint.uri
        self.client = transport.Transport(endpoint)
        # In place of the root document, whose URLs could lead the token to
        # another server, or from https to http behind a proxy.
        self.app = {
            'hosts': f'{base}/hosts',
            'hostTemplate': f'{base}/hosts/{{id}}',
            'tunnelZones': f'{base}/tunnel_zones',
            'tunnelZoneTemplate': f'{base}/tunnel_zones/{{id}}',
        }


class RestClient:
    """A client of the cluster's REST API. Every failure is a RemoteError."""

    def __init__(self, endpoint: http.RestEndpoint) -> None:
        self._api = _Api(endpoint)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self._api.client.close()

    def hosts(self) -> model.HostListing:
        # A host that is deleted meanwhile fails the whole listing.
        with http_errors.unless_absent():
            return model.parse_hosts(self._api.get_hosts())
        return model.parse_hosts(self._api.get_hosts())

    def host(self, host_id: str) -> model.Host | None:
        with http_errors.unless_absent():
            found = model.parse_host(
                self._api.get_host(model.checked_id(host_id))
            )
            if found.id != host_id:
                raise http_errors.Malformed(
                    'the answer describes another host'
                )
            return found
        return None

    def has_host(self, host_id: str) -> bool:
        return self.host(host_id) is not None

    def zones(self) -> list[model.Zone]:
        return [model.parse_zone(z) for z in self._api.get_tunnel_zones()]

    def create_zone(self, zone: model.Zone) -> None:
        self._api.create_tunnel_zone(_zone_body(zone))

    def update_zone(self, zone: model.Zone) -> None:
        """Update a zone. The cluster refuses unless the name changes too."""
        self._api.update_tunnel_zone(_zone_body(zone))

    def members(self, zone_id: str) -> model.ZoneEntries:
        entries = self._api.get_tunnel_zone_hosts(model.checked_id(zone_id))
        return model.parse_members(entries)

    def is_member(self, zone_id: str, host_id: str) -> bool:
        with http_errors.unless_absent():
            self._api.get_tunnel_zone_host(
                model.checked_id(zone_id), model.checked_id(host_id)
            )
            return True
        return False

    def add_member(self, zone_id: str, host_id: str, address: str) -> None:
        self._api.create_tunnel_zone_host(
            {
                'tunnel_zone_id': model.checked_id(zone_id),
                'host_id': host_id,
                'ip_address': address,
            }
        )

    def remove_member(self, zone_id: str, host_id: str) -> None:
        self._api.delete_tunnel_zone_host(
            model.checked_id(zone_id), model.checked_id(host_id)
        )


def _zone_body(zone: model.Zone) -> dict[str, str]:
    return {
        'id': model.checked_id(zone.id),
        'name': zone.name,
        'type': zone.protocol,
    }
