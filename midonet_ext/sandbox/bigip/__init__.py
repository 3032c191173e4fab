# SPDX-License-Identifier: Apache-2.0
"""A simulator of a BIG-IP's management API."""
