# SPDX-License-Identifier: Apache-2.0
"""Find, create and change DEFAULT, the tunnel zone that members join."""

import dataclasses

from midonet_ext.cluster import model
from midonet_ext.cluster import rest
from midonet_ext.common import http_errors

NAME = 'DEFAULT'
CONVENTIONAL_ID = '00000000-0000-0000-0000-000000000001'
_NAME_WHILE_CHANGING = 'DEFAULT (changing protocol)'


def choose(
    zones: list[model.Zone], config_id: str | None
) -> model.Zone | None:
    """Pick our zone, by the CONFIG task's id first, as the importer does."""
    zones = sorted(zones, key=lambda zone: zone.id)
    matches = [
        *(zone for zone in zones if zone.id == config_id),
        *(zone for zone in zones if zone.name in (NAME, _NAME_WHILE_CHANGING)),
        *(zone for zone in zones if zone.id == CONVENTIONAL_ID),
    ]
    return matches[0] if matches else None


def find(cluster: rest.RestClient, config_id: str | None) -> model.Zone | None:
    return choose(cluster.zones(), config_id)


def get(cluster: rest.RestClient, config_id: str | None) -> model.Zone:
    zone = find(cluster, config_id)
    if zone is None:
        raise http_errors.RemoteError(f'the cluster has no zone {NAME}')
    return zone


def id_for_config(cluster: rest.RestClient) -> str:
    """Return the id of the zone DEFAULT, or CONVENTIONAL_ID if there is none.

    With another id, the importer would create a second zone of the same name.
    """
    zone = find(cluster, None)
    return zone.id if zone else CONVENTIONAL_ID


def create(
    cluster: rest.RestClient, zone_id: str, protocol: str
) -> model.Zone:
    try:
        cluster.create_zone(model.Zone(zone_id, NAME, protocol))
    except http_errors.Refused as error:
        # Someone else may have made it. A 409 does not prove that.
        if error.status != 409:
            raise
    return get(cluster, zone_id)


def is_settled(zone: model.Zone, protocol: str) -> bool:
    """Whether the zone uses the protocol, with no change half done."""
    return zone.protocol == protocol and zone.name != _NAME_WHILE_CHANGING


def change_protocol(
    cluster: rest.RestClient, zone: model.Zone, protocol: str
) -> None:
    """Change the zone's tunnel protocol.

    The cluster refuses an update that keeps the name, so the zone is renamed
    and then renamed back. If that is interrupted, the zone is still found, and
    a second call ends the change.
    """
    changed = dataclasses.replace(zone, protocol=protocol)
    if zone.name == _NAME_WHILE_CHANGING:
        cluster.update_zone(dataclasses.replace(changed, name=NAME))
        return
    cluster.update_zone(
        dataclasses.replace(changed, name=_NAME_WHILE_CHANGING)
    )
    cluster.update_zone(changed)
