# SPDX-License-Identifier: Apache-2.0
"""The entry point of ``midonet-ext-manage``."""

import warnings


def main() -> int:
    # Neutron's dependencies print a page of warnings as they are imported.
    with warnings.catch_warnings(action='ignore'):
        # Load this first, while the call stack is short. It makes 200,000
        # calls, and at the depth of our own imports CPython allocates stack
        # memory for each, which can take seconds.
        import neutron_lib.api.validators  # noqa: F401

        from midonet_ext.cmd import manage_cli

    return manage_cli.main()
