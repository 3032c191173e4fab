# SPDX-License-Identifier: Apache-2.0
from oslo_policy import policy

from midonet_ext.policies import agent_membership


def list_rules() -> list[policy.DocumentedRuleDefault]:
    return list(agent_membership.RULES)
