# SPDX-License-Identifier: Apache-2.0
"""oslo.config's types, extended to allow a comment after the value.

The library does the conversion and the range checks.
"""

import math
import re
from typing import TypeVar

from oslo_config import types

# oslo.config keeps "gre  # or vxlan" whole.
_INLINE_COMMENT = re.compile(r'(^|\s+)[#;].*')
_QUOTED = re.compile(r"""(["'])(.*)\1(\s+[#;].*)?""")


_Value = TypeVar('_Value')


def _without_comment(value: str | _Value) -> str | _Value:
    if not isinstance(value, str):
        return value
    if quoted := _QUOTED.fullmatch(value):
        return quoted[2]
    return _INLINE_COMMENT.sub('', value).strip()


class Text(types.String):
    """A string."""

    def __call__(self, value: str) -> str:
        return super().__call__(_without_comment(value))


class Choice(types.String):
    """A string in any case, which is read as lower case."""

    def __call__(self, value: str) -> str:
        return super().__call__(_without_comment(value).lower())


class Boolean(types.Boolean):
    """True or false."""

    def __call__(self, value: str | bool) -> bool:
        return super().__call__(_without_comment(value))


class PortNumber(types.Port):
    """A TCP port, which may not be left empty."""

    def __call__(self, value: str | int) -> int:
        return _required(super().__call__(_without_comment(value)))


class Count(types.Integer):
    """An integer, which may not be left empty."""

    def __call__(self, value: str | int) -> int:
        return _required(super().__call__(_without_comment(value)))


class Seconds(types.Float):
    """A duration, which may be neither empty nor NaN."""

    def __call__(self, value: str | float) -> float:
        seconds = float(_required(super().__call__(_without_comment(value))))
        if math.isnan(seconds):
            raise ValueError('Should be a number of seconds')
        return seconds


class Names(types.List):
    """Lower-case names, separated by commas, spaces or lines."""

    def __call__(self, value: str | list[str]) -> list[str]:
        if isinstance(value, str):
            value = value.splitlines()
        lines = ' '.join(map(_without_comment, value))
        return re.findall(r'[^\s,]+', lines.lower())


class OptionalHost(types.HostAddress):
    """An IP address, a host name, or nothing."""

    def __call__(self, value: str) -> str:
        host = _without_comment(value)
        return super().__call__(host) if host else ''


def _required(number: _Value | None) -> _Value:
    if number is None:
        raise ValueError('Should be a number')
    return number
