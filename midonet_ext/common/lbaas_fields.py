# SPDX-License-Identifier: Apache-2.0
"""The values that each field of a load balancer may hold.

The API checks them, and the node checks them again. The rules are allow-lists:
no value can end a word of haproxy's configuration, or a line of a BIG-IP's
send string.
"""

from collections.abc import Callable
import ipaddress
import re
from typing import NamedTuple

from midonet_ext.common import text

TCP, HTTP, HTTPS, PING = 'TCP', 'HTTP', 'HTTPS', 'PING'
ROUND_ROBIN, LEAST_CONNECTIONS = 'ROUND_ROBIN', 'LEAST_CONNECTIONS'
SOURCE_IP, HTTP_COOKIE, APP_COOKIE = 'SOURCE_IP', 'HTTP_COOKIE', 'APP_COOKIE'

_DAY = 86_400
_CODE = r'[1-5][0-9][0-9]'


class _Rule(NamedTuple):
    expected: str
    accepts: Callable[[object], object]


def _one_of(*choices: str) -> _Rule:
    return _Rule(f'one of {", ".join(choices)}', choices.__contains__)


def _number(lowest: int, highest: int) -> _Rule:
    return _Rule(
        f'a whole number from {lowest} to {highest}',
        lambda value: type(value) is int and lowest <= value <= highest,
    )


def _string(expected: str, accepts: Callable[[str], object]) -> _Rule:
    return _Rule(expected, lambda v: isinstance(v, str) and accepts(v))


def _is_reachable(value: str) -> bool:
    try:
        address = ipaddress.ip_address(value)
    except ValueError:
        return False
    return not (
        '%' in value
        or address.is_loopback
        or address.is_multicast
        or address.is_link_local
        # 0.0.0.0/8, and IPv6's unspecified and IPv4-mapped addresses.
        or address.packed[0] == 0
        or value == '255.255.255.255'
    )


def _are_codes(value: str) -> bool:
    if span := re.fullmatch(f'({_CODE})-({_CODE})', value):
        return span[1] <= span[2]
    return len(value) <= 64 and bool(
        re.fullmatch(f'{_CODE}( *, *{_CODE})*', value)
    )


_RULES = {
    'id': _string(
        'a UUID',
        re.compile(r'[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}').fullmatch,
    ),
    'text': _string(
        'at most 255 characters that the database can store',
        lambda value: len(value) <= 255 and text.is_storable(value),
    ),
    'protocol': _one_of(TCP, HTTP, HTTPS),
    'lb_method': _one_of(ROUND_ROBIN, LEAST_CONNECTIONS, SOURCE_IP),
    'address': _string('one routable unicast IP address', _is_reachable),
    'protocol_port': _number(1, 65_535),
    'connection_limit': _number(-1, 2**31 - 1),
    'weight': _number(0, 256),
    'persistence': _one_of(SOURCE_IP, HTTP_COOKIE, APP_COOKIE),
    'cookie_name': _string(
        'up to 1024 letters, digits and _ . - ! * + ^ | ~',
        re.compile(r'[\w.!*+^|~-]{1,1024}', re.ASCII).fullmatch,
    ),
    'type': _one_of(PING, TCP, HTTP, HTTPS),
    'delay': _number(1, _DAY),
    'timeout': _number(0, _DAY),
    'max_retries': _number(1, 10),
    'http_method': _one_of(
        'GET', 'HEAD', 'POST', 'PUT', 'DELETE', 'OPTIONS', 'PATCH', 'TRACE'
    ),
    'url_path': _string(
        'a percent-encoded path of up to 255 characters, starting with /',
        re.compile(r'/[\w.~!$&()*+,;=:@/?%-]{0,254}', re.ASCII).fullmatch,
    ),
    'expected_codes': _string(
        'one HTTP status, a list such as 200,202 or a range such as 200-204',
        _are_codes,
    ),
}


def problem(value: object, field: str) -> str | None:
    """Return why the value is invalid for the field, or None if it is not."""
    rule = _RULES[field]
    return (
        None
        if rule.accepts(value)
        else f'{value!a:.64} is not {rule.expected}'
    )


def status_codes(expected_codes: str) -> list[int]:
    """Return each HTTP status that a valid ``expected_codes`` stands for."""
    numbers = list(map(int, re.findall(_CODE, expected_codes)))
    if '-' in expected_codes:
        return list(range(numbers[0], numbers[1] + 1))
    return numbers
