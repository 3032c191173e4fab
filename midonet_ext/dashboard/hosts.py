# SPDX-License-Identifier: Apache-2.0
"""One page of MidoNet hosts, in one request however many there are."""

from collections.abc import Mapping
from typing import NamedTuple

from midonet_ext.cli import api
from midonet_ext.common import resources

# One less than the API gives, as one more host tells of a further page.
_MAX_PAGE_SIZE = 999
_PORTS_A_PAGE = 200


class Page(NamedTuple):
    """The hosts of one page, and whether there are pages around it."""

    hosts: list[resources.Host]
    has_previous: bool = False
    has_next: bool = False


class Ports(NamedTuple):
    """One page of a host's ports."""

    rows: list[resources.OverlayObject]
    # The marker of the next page, if there is one.
    next_marker: str | None


def page(
    client: api.Client,
    filters: Mapping[str, object],
    size: int,
    marker: str | None = None,
    backwards: bool = False,
) -> Page:
    """Return the page beside the marker, or the first if that one is empty."""
    size = min(size, _MAX_PAGE_SIZE)
    try:
        found, _ = client.hosts.get_page(
            limit=size + 1, marker=marker, page_reverse=backwards, **filters
        )
    except api.NotFound:
        if not marker:
            raise
        found = []
    if marker and not found:
        return page(client, filters, size)
    has_more = len(found) > size
    if backwards:
        return Page(found[-size:], has_more, True)
    return Page(found[:size], bool(marker), has_more)


def get(client: api.Client, host_id: object) -> resources.Host:
    path = f'/midonet_hosts/{api.quote(str(host_id))}'
    host: resources.Host = client.request('GET', path, None)['midonet_host']
    return host


def ports(
    client: api.Client, host: resources.Host, marker: str | None
) -> Ports | None:
    """Return a page of a host's ports, or None if the overlay is off."""
    try:
        found, _ = client.objects.get_page(
            host=[host['id'], name(host)],
            marker=marker,
            limit=_PORTS_A_PAGE + 1,
        )
    except api.NotFound:
        return None
    shown = found[:_PORTS_A_PAGE]
    return Ports(shown, shown[-1]['id'] if found != shown else None)


def name(host: resources.Host) -> str:
    """Return a host's name. One that is gone has only its id."""
    return host['host'] or host['id']
