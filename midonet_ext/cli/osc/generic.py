# SPDX-License-Identifier: Apache-2.0
"""The usual ``openstack`` commands, for any ``fields.Resource``."""

import argparse
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

from osc_lib.cli import format_columns
from osc_lib.cli import identity
from osc_lib.command import command

from midonet_ext.cli import api
from midonet_ext.cli.osc import base
from midonet_ext.cli.osc import fields


class _ResourceCommand(command.Command):
    resource: ClassVar[fields.Resource]

    def read_options(
        self, args: argparse.Namespace, options: Iterable[fields.Field]
    ) -> dict[str, object]:
        """Return the fields that were given, with ids in place of names."""
        client, given = base.connect(self), {}
        for field in options:
            value = getattr(args, field.key)
            if value is not None and field.refers_to:
                value = field.refers_to.find(client, value)['id']
            given[field.key] = value
        given['admin_state_up'] = args.admin_state_up
        if getattr(args, 'project', None) is not None:
            clients: Any = self.app.client_manager
            given['project_id'] = identity.find_project(
                clients.sdk_connection, args.project, args.project_domain
            ).id
        return {k: v for k, v in given.items() if v is not None}

    def update(self, name_or_id: str, changes: Mapping[str, object]) -> None:
        client = base.connect(self)
        path = self.resource.find_path(client, name_or_id)
        if changes:
            client.request('PUT', path, {self.resource.body_key: changes})


class Create(_ResourceCommand, command.ShowOne):
    """Creates a resource, and shows it."""

    def get_parser(self, prog_name: str) -> argparse.ArgumentParser:
        parser = super().get_parser(prog_name)
        for field in self.resource.fields:
            if field.key == 'name':
                parser.add_argument('name', metavar='<name>', help=field.help)
            else:
                field.add_option(parser, field.required)
        _add_state_options(parser)
        identity.add_project_owner_option_to_parser(parser)
        return parser

    def build_body(self, args: argparse.Namespace) -> dict[str, object]:
        return self.read_options(args, self.resource.fields)

    def take_action(self, args: argparse.Namespace) -> base.Table:
        key, path = self.resource.body_key, self.resource.path
        body = {key: self.build_body(args)}
        return details(base.connect(self).request('POST', path, body)[key])


class Delete(_ResourceCommand):
    """Deletes as many of the named resources as it can."""

    def get_parser(self, prog_name: str) -> argparse.ArgumentParser:
        parser = super().get_parser(prog_name)
        self.resource.add_argument(parser, 'targets', nargs='+')
        return parser

    def take_action(self, args: argparse.Namespace) -> None:
        client = base.connect(self)

        def delete(name_or_id: str) -> None:
            path = self.resource.find_path(client, name_or_id)
            client.request('DELETE', path, None)

        api.try_each(delete, args.targets)


class List(_ResourceCommand, command.Lister):
    """Lists the resources that match the options."""

    @property
    def _filters(self) -> list[fields.Field]:
        return [field for field in self.resource.fields if field.is_filter]

    def get_parser(self, prog_name: str) -> argparse.ArgumentParser:
        parser = super().get_parser(prog_name)
        parser.add_argument(
            '--long', action='store_true', help='List additional fields'
        )
        for field in self._filters:
            field.add_option(parser)
        _add_state_options(
            parser, 'List only enabled ones', 'List only disabled ones'
        )
        identity.add_project_owner_option_to_parser(parser)
        return parser

    def take_action(self, args: argparse.Namespace) -> base.Table:
        columns = dict(self.resource.columns)
        if args.long:
            columns |= self.resource.long_columns
        collection = base.connect(self).collection(self.resource.path)
        found = collection.get_all(**self.read_options(args, self._filters))
        rows = [[_cell(each.get(key)) for key in columns] for each in found]
        return list(columns.values()), rows


class Set(_ResourceCommand):
    """Changes the fields that the options give."""

    @property
    def _changeable(self) -> list[fields.Field]:
        return [field for field in self.resource.fields if field.can_change]

    def get_parser(self, prog_name: str) -> argparse.ArgumentParser:
        parser = super().get_parser(prog_name)
        self.resource.add_argument(parser, 'target')
        for field in self._changeable:
            field.add_option(parser)
        _add_state_options(parser)
        return parser

    def take_action(self, args: argparse.Namespace) -> None:
        self.update(args.target, self.read_options(args, self._changeable))


class Show(_ResourceCommand, command.ShowOne):
    """Shows one resource."""

    def get_parser(self, prog_name: str) -> argparse.ArgumentParser:
        parser = super().get_parser(prog_name)
        self.resource.add_argument(parser, 'target')
        return parser

    def take_action(self, args: argparse.Namespace) -> base.Table:
        return details(self.resource.find(base.connect(self), args.target))


class Unset(_ResourceCommand):
    """Clears the fields that the options name."""

    def get_parser(self, prog_name: str) -> argparse.ArgumentParser:
        parser = super().get_parser(prog_name)
        self.resource.add_argument(parser, 'target')
        for field in self.resource.fields:
            if field.key in self.resource.cleared:
                parser.add_argument(
                    field.option,
                    dest=field.key,
                    action='store_true',
                    help=f'Clear the {field.key.replace("_", " ")}',
                )
        return parser

    def take_action(self, args: argparse.Namespace) -> None:
        cleared = self.resource.cleared.items()
        self.update(args.target, {k: v for k, v in cleared if vars(args)[k]})


class Commands:
    """One resource's command classes, as attributes for the entry points."""

    def __init__(
        self,
        resource: fields.Resource,
        title: str,
        create: type[Create] = Create,
    ) -> None:
        def subclass(verb: type[_ResourceCommand], description: str) -> type:
            attributes = {
                '__module__': __name__,
                '_description': description,
                'resource': resource,
            }
            return type(verb.__name__, (verb,), attributes)

        self.create = subclass(create, f'Create a {title}')
        self.delete = subclass(Delete, f'Delete {title}s')
        self.list = subclass(List, f'List {title}s')
        self.set = subclass(Set, f'Change a {title}')
        self.show = subclass(Show, f'Show a {title}')
        self.unset = subclass(Unset, f'Clear fields of a {title}')


def details(resource: Mapping[str, object]) -> base.Table:
    """Return one resource's fields and values, for a ``ShowOne``."""
    keys = sorted(resource.keys() - {'tenant_id'})
    return keys, [_cell(resource[key]) for key in keys]


def _cell(value: object) -> object:
    if isinstance(value, dict):
        return format_columns.DictColumn(value)
    if not isinstance(value, list):
        return value
    if value and isinstance(value[0], dict):
        return format_columns.ListDictColumn(value)
    return format_columns.ListColumn(value)


def _add_state_options(
    parser: argparse.ArgumentParser,
    enable_help: str = 'Enable it',
    disable_help: str = 'Disable it',
) -> None:
    group = parser.add_mutually_exclusive_group()
    for option, is_up, text in (
        ('--enable', True, enable_help),
        ('--disable', False, disable_help),
    ):
        group.add_argument(
            option,
            dest='admin_state_up',
            action='store_const',
            const=is_up,
            help=text,
        )
