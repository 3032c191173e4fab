# SPDX-License-Identifier: Apache-2.0
"""Neutron's L3 agent, with extensions that cannot harm one another."""
