# SPDX-License-Identifier: Apache-2.0
"""A simulator of MidoNet 5.6's cluster, written from its source's behaviour.

It keeps the quirks that a client must cope with. It has never been compared
with a running cluster.
"""
