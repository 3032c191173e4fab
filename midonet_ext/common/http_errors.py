# SPDX-License-Identifier: Apache-2.0
"""How talking to a backend fails. Messages are one line, and no secret."""


class RemoteError(Exception):
    pass


class Unreachable(RemoteError):
    """No whole answer came. A write may have been applied all the same."""


class Malformed(RemoteError):
    """The answer was not what the protocol allows."""


class LoginFailed(RemoteError):
    pass


class Refused(RemoteError):
    """The backend answered with an error status."""

    def __init__(self, peer: str, status: int, detail: str = '') -> None:
        message = f'{peer} answered {status}'
        super().__init__(f'{message} ({detail})' if detail else message)
        self.status = status
