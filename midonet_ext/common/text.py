# SPDX-License-Identifier: Apache-2.0
"""Make foreign text fit for a database column, a log line or a terminal."""

import json
from typing import Any

# Neutron's MySQL connections use three-byte UTF-8.
_LAST_STORABLE = '\uffff'


def is_storable(text: str) -> bool:
    return all(
        char <= _LAST_STORABLE and not '\ud800' <= char <= '\udfff'
        for char in text
    )


def json_object(stored: str | None) -> Any:
    """As Neutron does, read an agent's broken report as an empty one."""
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
