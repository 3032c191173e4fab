# SPDX-License-Identifier: Apache-2.0
"""The entry point of ``midonet-ext-manage``."""

import warnings


def main() -> int:
    # Neutron's dependencies print a page of warnings as they are imported.
    with warnings.catch_warnings(action='ignore'):
        # This makes 200,000 calls as it loads. Deep in our imports, CPython
        # maps and unmaps stack memory for each, which can take seconds.
        import neutron_lib.api.validators  # noqa: F401

        from midonet_ext.cmd import manage_cli

    return manage_cli.main()
