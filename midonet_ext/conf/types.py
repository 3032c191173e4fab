# SPDX-License-Identifier: Apache-2.0
"""Option types that read values as people type them."""

import math
import re
from typing import Any

from oslo_config import types

# oslo.config keeps "gre  # or vxlan" whole.
_INLINE_COMMENT = re.compile(r'(^|\s+)[#;].*')
_QUOTED = re.compile(r"""(["'])(.*)\1(\s+[#;].*)?""")


def _bare(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if quoted := _QUOTED.fullmatch(value):
        return quoted[2]
    return _INLINE_COMMENT.sub('', value).strip()


class Text(types.String):
    def __call__(self, value: Any) -> str:
        return super().__call__(_bare(value))


class Choice(types.String):
    def __call__(self, value: Any) -> str:
        return super().__call__(_bare(value).lower())


class Boolean(types.Boolean):
    def __call__(self, value: Any) -> bool:
        return super().__call__(_bare(value))


class Port(types.Port):
    def __call__(self, value: Any) -> Any:
        return _required(super().__call__(_bare(value)))


class Count(types.Integer):
    def __call__(self, value: Any) -> Any:
        return _required(super().__call__(_bare(value)))


class Seconds(types.Float):
    def __call__(self, value: Any) -> float:
        seconds = float(_required(super().__call__(_bare(value))))
        if math.isnan(seconds):
            raise ValueError('Should be a number of seconds')
        return seconds


class Names(types.List):
    """Lower-case names, separated by commas, spaces or lines."""

    def __call__(self, value: Any) -> list[str]:
        if isinstance(value, str):
            value = value.splitlines()
        lines = ' '.join(map(_bare, value))
        return re.findall(r'[^\s,]+', lines.lower())


class OptionalHost(types.HostAddress):
    def __call__(self, value: Any) -> str:
        host = _bare(value)
        return super().__call__(host) if host else ''


def _required(number: Any) -> Any:
    if number is None:
        raise ValueError('Should be a number')
    return number
