# SPDX-License-Identifier: Apache-2.0
"""Print a command's result as a table or as JSON."""

from collections.abc import Mapping, Sequence
import json

import prettytable

FORMATS = ('table', 'json')


def print_rows(
    rows: Sequence[Mapping[str, object]], style: str, if_none: str
) -> None:
    """Print a list. In place of an empty table, print ``if_none``."""
    if style == 'json':
        print(json.dumps(rows, indent=2))
    elif rows:
        table = prettytable.PrettyTable(list(rows[0]), align='l')
        table.add_rows([list(map(_cell, row.values())) for row in rows])
        print(table)
    else:
        print(if_none)


def print_facts(facts: Mapping[str, object], style: str) -> None:
    """Print one object. Its table has a row for each field."""
    if style == 'json':
        print(json.dumps(facts, indent=2))
    else:
        rows = [{'field': key, 'value': value} for key, value in facts.items()]
        print_rows(rows, style, '')


def _cell(value: object) -> str:
    if isinstance(value, dict):
        return '\n'.join(f'{k}: {_cell(v)}' for k, v in value.items())
    if isinstance(value, list):
        return '\n'.join(map(str, value))
    return '' if value is None else str(value)
