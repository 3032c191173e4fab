# SPDX-License-Identifier: Apache-2.0
"""Models, migrations and the lease."""
