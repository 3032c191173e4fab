# SPDX-License-Identifier: Apache-2.0
"""The firewall: its server half, and its L3 agent extension."""
