# SPDX-License-Identifier: Apache-2.0
from oslo_policy import policy

from midonet_ext.policies import agent_membership
from midonet_ext.policies import firewall


def list_rules() -> list[policy.DocumentedRuleDefault]:
    return [*agent_membership.RULES, *firewall.RULES]
