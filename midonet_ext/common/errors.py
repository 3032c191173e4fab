# SPDX-License-Identifier: Apache-2.0
"""Errors that are logged as one line."""


class ExpectedError(Exception):
    """An error whose message is enough, so no traceback is logged."""


def explain(error: BaseException) -> str:
    """Describe an error in one line, with its type if it is unexpected."""
    if isinstance(error, ExpectedError):
        return str(error)
    return f'{type(error).__name__}: {error}'
