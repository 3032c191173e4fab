# SPDX-License-Identifier: Apache-2.0
"""The tables, by domain. They share Neutron's metadata and database."""

from typing import TYPE_CHECKING

from midonet_ext import _aliases

if not TYPE_CHECKING:
    __getattr__ = _aliases.resolver(__name__)
