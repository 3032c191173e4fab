# SPDX-License-Identifier: Apache-2.0
"""The tunnel zone DEFAULT."""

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
    """Prefer the CONFIG task's id, as the importer does, to the name."""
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
    """With any other id, the importer would make a twin of an old zone."""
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
    return zone.protocol == protocol and zone.name != _NAME_WHILE_CHANGING


def change_protocol(
    cluster: rest.RestClient, zone: model.Zone, protocol: str
) -> None:
    """Rename away and back: the cluster refuses an update under one name.

    If it is interrupted, the zone is still found, and a second call ends
    the change.
    """
    changed = dataclasses.replace(zone, protocol=protocol)
    if zone.name == _NAME_WHILE_CHANGING:
        cluster.update_zone(dataclasses.replace(changed, name=NAME))
        return
    cluster.update_zone(
        dataclasses.replace(changed, name=_NAME_WHILE_CHANGING)
    )
    cluster.update_zone(changed)
