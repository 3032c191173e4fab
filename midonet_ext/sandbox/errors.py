# SPDX-License-Identifier: Apache-2.0
"""The sandbox's own error."""


class SandboxError(Exception):
    """A failure that the command line reports in one line."""
