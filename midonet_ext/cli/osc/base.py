# SPDX-License-Identifier: Apache-2.0
"""What our ``openstack`` commands share."""

import argparse
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from osc_lib.command import command

from midonet_ext.cli import api

Table = tuple[Sequence[str], Iterable[Any]]


def connect(issuer: command.Command) -> api.Client:
    clients: Any = issuer.app.client_manager
    return api.Client.over_sdk(clients.network)


def add_dry_run(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        '--dry-run',
        action='store_true',
        help='Show what would happen, and change nothing',
    )


def table(
    resources: Iterable[Mapping[str, object]], columns: Mapping[str, str]
) -> Table:
    """Build a table. ``columns`` maps each field to its heading."""
    rows = [[resource[field] for field in columns] for resource in resources]
    return list(columns.values()), rows
