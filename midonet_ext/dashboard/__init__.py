# SPDX-License-Identifier: Apache-2.0
"""Horizon's panels: MidoNet Hosts here, and Network Nodes in ``nodes``.

They reach Neutron only over its API, and do not import it.
"""
