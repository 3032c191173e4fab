# SPDX-License-Identifier: Apache-2.0
"""Policy rules for MidoNet's hosts, memberships, findings and objects."""

from neutron_lib.policy import rules

from midonet_ext.policies import base

RULES = [
    base.rule(
        'create_agent_membership',
        rules.ADMIN,
        'Admit a MidoNet agent to the overlay',
        'POST /agent_memberships',
    ),
    base.rule(
        'get_agent_membership',
        rules.ADMIN,
        'List and show agent memberships',
        'GET /agent_memberships',
        'GET /agent_memberships/{id}',
    ),
    base.rule(
        'delete_agent_membership',
        rules.ADMIN,
        'Remove a MidoNet agent from the overlay',
        'DELETE /agent_memberships/{id}',
    ),
    base.rule(
        'get_agent_finding',
        rules.ADMIN,
        "List the audit's findings",
        'GET /agent_findings',
    ),
    base.rule(
        'get_midonet_host',
        rules.ADMIN,
        'Search the MidoNet hosts, and see how current that data is',
        'GET /midonet_hosts',
        'GET /midonet_hosts/{id}',
        'GET /midonet_cluster',
    ),
    base.rule(
        'get_midonet_object',
        rules.ADMIN,
        'See whether networks, ports and security groups are in force',
        'GET /midonet_objects',
        'GET /midonet_objects/{id}',
    ),
]
