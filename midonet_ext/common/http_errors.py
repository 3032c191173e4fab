# SPDX-License-Identifier: Apache-2.0
"""The errors of a backend. Each message is one line, and holds no secret."""

from collections.abc import Iterator
import contextlib


class RemoteError(Exception):
    """A request to a backend failed. This is the base of the others."""


class Unreachable(RemoteError):
    """No whole answer came. A write may have been applied all the same."""


class Malformed(RemoteError):
    """The answer was not what the protocol allows."""


class LoginFailed(RemoteError):
    """The backend refused the credentials or the login request."""


class Refused(RemoteError):
    """The backend answered with an error status."""

    def __init__(self, peer: str, status: int, detail: str = '') -> None:
        message = f'{peer} answered {status}'
        super().__init__(f'{message} ({detail})' if detail else message)
        self.status = status


@contextlib.contextmanager
def unless_absent() -> Iterator[None]:
    """Leave the block quietly if a request in it gets a 404."""
    try:
        yield
    except Refused as error:
        if error.status != 404:
            raise
