# SPDX-License-Identifier: Apache-2.0
"""Plugins and agents for Neutron. Importing it enables the old paths."""

from midonet_ext import _aliases

_aliases.install()
