# SPDX-License-Identifier: Apache-2.0
"""Client plugins. They do not import Neutron."""
