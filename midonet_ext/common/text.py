# SPDX-License-Identifier: Apache-2.0
"""Make foreign text fit for a database column, a log line or a terminal."""

from collections.abc import Iterable
import datetime
import json
import re
from typing import Any, TypeVar

# Neutron's MySQL connections use three-byte UTF-8.
_LAST_STORABLE = '\uffff'

_Value = TypeVar('_Value')


def is_storable(text: str) -> bool:
    """Whether Neutron's database can hold every character."""
    return all(
        char <= _LAST_STORABLE and not '\ud800' <= char <= '\udfff'
        for char in text
    )


def only_storable(values: Iterable[_Value]) -> list[_Value]:
    """Drop from a filter the text that no row can hold."""
    return [v for v in values if not isinstance(v, str) or is_storable(v)]


def json_object(stored: str | None) -> Any:
    """Parse a JSON column of ``agents``. As in Neutron, bad JSON is empty."""
    try:
        return json.loads(stored) if stored else {}
    except ValueError:
        return {}


def one_line(text: str, limit: int) -> str:
    """Return at most ``limit`` printable, storable characters."""
    text = ' '.join(text.split())[:limit]
    if text.isascii() and text.isprintable():
        return text
    return ''.join(
        char if char.isprintable() and is_storable(char) else '\ufffd'
        for char in text
    )


def format_time(moment: datetime.datetime | None) -> str | None:
    """Write a time that is in UTC as ISO 8601, to the second."""
    return f'{moment:%Y-%m-%dT%H:%M:%SZ}' if moment else None


def natural_key(name: str) -> str:
    """Return text that sorts as people count: ``node2`` before ``node10``."""
    return re.sub(
        r'0*([0-9]{1,99})',
        lambda number: f'{len(number[1]):02}{number[1]}',
        name.lower(),
    )
