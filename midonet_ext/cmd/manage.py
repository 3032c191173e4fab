# SPDX-License-Identifier: Apache-2.0
"""The entry point of ``midonet-ext-manage``."""

import warnings


def main() -> int:
    # Neutron's dependencies print a page of warnings as they are imported.
    with warnings.catch_warnings(action='ignore'):
        from midonet_ext.cmd import manage_cli

    return manage_cli.main()
