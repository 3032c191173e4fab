# SPDX-License-Identifier: Apache-2.0
from midonet_ext import _aliases

_aliases.install()
