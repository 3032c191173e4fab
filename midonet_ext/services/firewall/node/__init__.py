# SPDX-License-Identifier: Apache-2.0
"""Enforce firewall groups in the routers' namespaces, with nftables."""
