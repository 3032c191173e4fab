# SPDX-License-Identifier: Apache-2.0
from oslo_policy import policy

from midonet_ext.policies import agent_membership
from midonet_ext.policies import firewall
from midonet_ext.policies import loadbalancer
from midonet_ext.policies import scheduler


def list_rules() -> list[policy.DocumentedRuleDefault]:
    modules = agent_membership, firewall, loadbalancer, scheduler
    return [rule for module in modules for rule in module.RULES]
