# SPDX-License-Identifier: Apache-2.0
"""Read JSON from the network within limits.

The listing of 10,000 hosts is 60 MB of text and several times that as objects,
so arrays are decoded one element at a time, by ``json``.

ijson does not fit. Its ``items`` takes longer, and has no limit on depth: 8 kB
of opening brackets cost it 150 MB. It also refuses a whole listing for one
host name that holds a lone low surrogate.
"""

import codecs
from collections.abc import Iterable, Iterator
import json
import re

from midonet_ext.common import http_errors

# A host with 5,000 interfaces takes 2 MB.
MAX_VALUE_SIZE = 16 * 1024 * 1024

_DECODER = json.JSONDecoder()
_SPACE = re.compile(r'[ \t\r\n]*')
_NUMBER_TAIL = re.compile(r'[0-9.eE+-]*')


def read_value(chunks: Iterable[bytes]) -> object:
    """Return the one JSON value that the chunks hold."""
    reader = _Reader(chunks)
    value = reader.value()
    reader.expect_end()
    return value


def read_array(chunks: Iterable[bytes]) -> Iterator[object]:
    """Yield an array's elements; raise if it turns out not to be whole."""
    reader = _Reader(chunks)
    if not reader.accept('['):
        raise http_errors.Malformed('the answer is not a JSON array')
    if not reader.accept(']'):
        yield reader.value()
        while reader.accept(','):
            yield reader.value()
        if not reader.accept(']'):
            raise _invalid()
    reader.expect_end()


def _invalid() -> http_errors.Malformed:
    return http_errors.Malformed('the answer is not valid JSON')


class _Reader:
    """A position in JSON text, which reads more chunks as it needs them."""

    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._chunks = codecs.iterdecode(chunks, 'utf-8', 'replace')
        self._text = ''
        self._position = 0

    def accept(self, char: str) -> bool:
        found = self._peek() == char
        self._position += found
        return found

    def expect_end(self) -> None:
        if self._peek():
            raise _invalid()

    def value(self) -> object:
        self._peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._position)
            except (ValueError, RecursionError):
                if not self._read_more():
                    raise _invalid() from None
                continue
            # A number may go on in the next chunk.
            if _NUMBER_TAIL.fullmatch(self._text, end) and self._read_more():
                continue
            self._position = end
            return value

    def _peek(self) -> str:
        """Skip white space; return the next character, or '' at the end."""
        while True:
            if space := _SPACE.match(self._text, self._position):
                self._position = space.end()
            if self._position < len(self._text) or not self._read_more():
                return self._text[self._position : self._position + 1]

    def _read_more(self) -> bool:
        """Double the unread text, which keeps repeated decoding linear."""
        unread = self._text[self._position :]
        if len(unread) > MAX_VALUE_SIZE:
            raise http_errors.Malformed(
                f'the answer holds no JSON value in {MAX_VALUE_SIZE} bytes'
            )
        parts, size = [], 0
        for chunk in self._chunks:
            parts.append(chunk)
            size += len(chunk)
            if size >= len(unread):
                break
        if parts:
            self._text, self._position = unread + ''.join(parts), 0
        return bool(parts)
