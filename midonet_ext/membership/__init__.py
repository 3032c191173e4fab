# SPDX-License-Identifier: Apache-2.0
"""Agent memberships: which hosts belong to MidoNet's tunnel zone.

The API (``mixin``, ``admission``) commits a membership (``store``) together
with its task (``journal``). The sync worker then delivers it (``converger``)
and checks the result (``auditor``).
"""
