# SPDX-License-Identifier: Apache-2.0
"""A simulator of MidoNet 5.6's cluster, written from its source's behaviour.

It keeps the quirks that a client must cope with. The tests compare its REST
API with recordings of a real cluster.
"""
