# SPDX-License-Identifier: Apache-2.0
class SandboxError(Exception):
    """Printed as one line."""
