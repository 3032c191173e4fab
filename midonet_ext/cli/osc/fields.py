# SPDX-License-Identifier: Apache-2.0
"""Describe an API resource once, for all of its ``openstack`` commands."""

import argparse
from collections.abc import Callable, Mapping, Sequence
import dataclasses

from midonet_ext.cli import api


@dataclasses.dataclass(frozen=True)
class Field:
    """A field of a resource, and the option that gives its value."""

    key: str
    help: str
    parse: Callable[[str], object] = str
    choices: Sequence[str] | None = None
    metavar: str | None = None
    # The resource whose id the field holds. The option also takes its name.
    refers_to: 'Resource | None' = None
    # Whether it holds a list, to which each use of the option adds.
    repeats: bool = False
    # Whether ``create`` needs it, ``set`` takes it, and ``list`` takes it.
    required: bool = False
    can_change: bool = False
    is_filter: bool = False

    @property
    def option(self) -> str:
        """The key as an option: ``--pool`` for ``pool_id``, and singular."""
        name = self.key.removesuffix('s' if self.repeats else '_id')
        return f'--{name.replace("_", "-")}'

    def add_option(
        self, parser: argparse.ArgumentParser, required: bool = False
    ) -> None:
        metavar = self.metavar or f'<{self.option.removeprefix("--")}>'
        parser.add_argument(
            self.option,
            dest=self.key,
            action='append' if self.repeats else 'store',
            type=str.upper if self.choices else self.parse,
            choices=self.choices,
            metavar=None if self.choices else metavar,
            required=required,
            help=self.help,
        )


@dataclasses.dataclass(frozen=True)
class Resource:
    """A kind of API resource, with its fields and its columns in a list."""

    # What help texts and errors call it.
    noun: str
    path: str
    has_name: bool = True
    fields: Sequence[Field] = ()
    # The fields that ``unset`` clears, each with the value that does so.
    cleared: Mapping[str, object] = dataclasses.field(default_factory=dict)
    # Fields with their headings. ``list --long`` adds the second group.
    columns: Mapping[str, str] = dataclasses.field(default_factory=dict)
    long_columns: Mapping[str, str] = dataclasses.field(default_factory=dict)

    @property
    def body_key(self) -> str:
        """The key that wraps one resource in a request or a reply."""
        return self.path.rpartition('/')[2].removesuffix('s')

    def add_argument(
        self,
        parser: argparse.ArgumentParser,
        dest: str,
        nargs: str | None = None,
    ) -> None:
        """Add the positional argument that names such a resource."""
        parser.add_argument(
            dest,
            metavar=f'<{self.noun.lower()}>',
            nargs=nargs,
            help=f'The {self.noun} '
            f'({"name or ID" if self.has_name else "ID only"})',
        )

    def find(
        self, client: api.Client, name_or_id: str
    ) -> Mapping[str, object]:
        """Return the resource with this id, or the only one of this name."""
        collection, found = client.collection(self.path), []
        if api.is_id(name_or_id):
            found = collection.get_all(id=name_or_id.lower())
        # An empty name is no filter, and would match every resource.
        if not found and self.has_name and name_or_id:
            found = collection.get_all(name=name_or_id)
        if len(found) == 1:
            return found[0]
        if found:
            problem = f'Several {self.noun}s are called'.replace('ys ', 'ies ')
        elif self.has_name:
            problem = f'No {self.noun} is called'
        else:
            problem = f'No {self.noun} has the ID'
        raise api.CommandError(f'{problem} {name_or_id!r}.')

    def find_path(self, client: api.Client, name_or_id: str) -> str:
        return f'{self.path}/{self.find(client, name_or_id)["id"]}'
