# SPDX-License-Identifier: Apache-2.0
"""``neutron agent-membership-*``."""

import argparse
from collections.abc import Iterable
from typing import Any

from neutronclient.common import exceptions
from neutronclient.common import extension

from midonet_ext.cli import api
from midonet_ext.cli import memberships


class _Command(extension.NeutronClientExtension):
    resource = 'agent_membership'
    resource_plural = 'agent_memberships'
    object_path = '/agent_memberships'
    resource_path = '/agent_memberships/%s'
    versions = ['2.0']

    @property
    def memberships_api(self) -> memberships.Memberships:
        return memberships.Memberships(self._request)

    def _request(self, method: str, path: str, body: object) -> object:
        try:
            return self.get_client().do_request(method, path, body=body)
        except exceptions.NeutronClientException as error:
            # The second line lists request ids.
            message = str(error).partition('\n')[0]
            raise api.CommandError(message) from error

    def _refuse_extra_arguments(self) -> None:
        # This shell hands unknown options on, where others reject them.
        if self.values_specs:
            raise api.CommandError(
                f'Unrecognized arguments: {" ".join(self.values_specs)}'
            )


class ListMembership(_Command, extension.ClientExtensionList):
    """List the MidoNet agents that are admitted to the overlay."""

    shell_command = 'agent-membership-list'
    list_columns = list(memberships.FIELDS)
    pagination_support = True
    sorting_support = True

    def call_server(
        self, client: object, query: dict[str, Any], args: argparse.Namespace
    ) -> dict[str, list[memberships.Row]]:
        query.pop('verbose', None)
        fields = query.pop('fields', None)
        found = [
            _only(fields, each) for each in self.memberships_api.find(**query)
        ]
        return {self.resource_plural: found}


class ShowMembership(_Command, extension.ClientExtensionShow):
    """Show the membership of a MidoNet agent, by its ID or host name."""

    shell_command = 'agent-membership-show'

    def execute(
        self, args: argparse.Namespace
    ) -> Iterable[tuple[object, ...]]:
        self._refuse_extra_arguments()
        return _columns(
            _only(args.fields, self.memberships_api.show(args.id)), args
        )


class CreateMembership(_Command, extension.ClientExtensionCreate):
    """Admit a MidoNet agent to the overlay."""

    shell_command = 'agent-membership-create'

    def add_known_arguments(self, parser: argparse.ArgumentParser) -> None:
        memberships.add_create_arguments(parser)

    def execute(
        self, args: argparse.Namespace
    ) -> Iterable[tuple[object, ...]]:
        self._refuse_extra_arguments()
        return _columns(
            self.memberships_api.create(args, self.app.stderr), args
        )


class DeleteMembership(_Command, extension.ClientExtensionDelete):
    """Remove MidoNet agents from the overlay, by ID or host name."""

    shell_command = 'agent-membership-delete'

    def add_known_arguments(self, parser: argparse.ArgumentParser) -> None:
        memberships.add_delete_arguments(parser)

    def execute(self, args: argparse.Namespace) -> None:
        self._refuse_extra_arguments()
        self.memberships_api.delete(args.id, args.force)
        self.app.stdout.write(
            f'Deleted agent_membership(s): {", ".join(args.id)}\n'
        )


def _only(
    fields: list[str] | None, membership: memberships.Row
) -> memberships.Row:
    for field in fields or ():
        if field not in memberships.FIELDS:
            raise api.CommandError(f'Unknown field: {field}')
    return {key: membership[key] for key in fields or memberships.FIELDS}


def _columns(
    membership: memberships.Row, args: argparse.Namespace
) -> Iterable[tuple[object, ...]]:
    if args.formatter == 'table':
        membership = {key: value or '' for key, value in membership.items()}
    return zip(*sorted(membership.items()), strict=True)
