# SPDX-License-Identifier: Apache-2.0
"""DHCP scheduling that respects drains, and moving networks."""
