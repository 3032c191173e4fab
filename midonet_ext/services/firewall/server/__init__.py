# SPDX-License-Identifier: Apache-2.0
"""The firewall's server half: the service plugin and its RPC endpoint."""
