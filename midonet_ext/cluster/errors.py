# SPDX-License-Identifier: Apache-2.0
"""How talking to the cluster fails. Messages are one line, and no secret."""


class ClusterError(Exception):
    pass


class Unreachable(ClusterError):
    """No whole answer came. A write may have been applied all the same."""


class Malformed(ClusterError):
    """The answer was not what the protocol allows."""


class LoginFailed(ClusterError):
    pass


class Refused(ClusterError):
    """The cluster answered with an error status."""

    def __init__(self, status: int, detail: str = '') -> None:
        message = f'the cluster answered {status}'
        super().__init__(f'{message} ({detail})' if detail else message)
        self.status = status
