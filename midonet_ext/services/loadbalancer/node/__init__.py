# SPDX-License-Identifier: Apache-2.0
"""The load balancers' node half: the agent and its drivers."""
