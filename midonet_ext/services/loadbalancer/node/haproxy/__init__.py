# SPDX-License-Identifier: Apache-2.0
"""The driver that runs pools in haproxy, on the agent's own node."""
