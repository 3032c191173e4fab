# SPDX-License-Identifier: Apache-2.0
"""The default policy rules of our API extensions."""

from oslo_policy import policy

from midonet_ext.policies import agent_membership
from midonet_ext.policies import firewall
from midonet_ext.policies import loadbalancer
from midonet_ext.policies import scheduler


def list_rules() -> list[policy.DocumentedRuleDefault]:
    """Return all our rules. Neutron and oslo.policy's tools call this."""
    modules = agent_membership, firewall, loadbalancer, scheduler
    return [rule for module in modules for rule in module.RULES]
