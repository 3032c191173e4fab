# SPDX-License-Identifier: Apache-2.0
from typing import Any

from neutron import policy
from neutron_lib.db import api as db_api

from midonet_ext.extensions import _routes
from midonet_ext.membership import auditor


class _Findings(_routes.Controller):
    name = 'agent_findings'

    @db_api.retry_db_errors
    def index(self, request: Any, **_: Any) -> Any:
        policy.enforce(request.context, 'get_agent_finding', {})
        filters = {
            key: request.GET.getall(key) for key in ('agent_id', 'kind')
        }
        with db_api.CONTEXT_READER.using(request.context) as session:
            found = auditor.stored(session.connection(), filters)
        return {self.name: [finding._asdict() for finding in found]}


# Neutron derives this name from the file's.
class Agent_audit(_routes.Descriptor):
    """Show where the memberships and the MidoNet cluster disagree."""

    alias = 'agent-audit'
    title = 'MidoNet agent audit'
    routes = [_Findings]
