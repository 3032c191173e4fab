# SPDX-License-Identifier: Apache-2.0
"""The driver that runs pools on F5 BIG-IP devices."""
