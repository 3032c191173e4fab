# SPDX-License-Identifier: Apache-2.0
"""Move resources between agents: failover, and the steps of a drain."""
