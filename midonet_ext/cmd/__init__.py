# SPDX-License-Identifier: Apache-2.0
"""Console scripts, and the checks for ``neutron-status``."""
