# SPDX-License-Identifier: Apache-2.0
"""The ``agent-membership`` API."""

from typing import Any

from neutron import policy
from neutron.api import extensions as neutron_extensions
from neutron_lib import context as n_context
from neutron_lib import exceptions as n_exc
from neutron_lib.db import api as db_api
from neutron_lib.db import utils as db_utils

from midonet_ext import exceptions
from midonet_ext import extensions
from midonet_ext._i18n import _
from midonet_ext.cluster import rest
from midonet_ext.common import resources
from midonet_ext.conf import settings as conf_settings
from midonet_ext.db import causal
from midonet_ext.db import paging
from midonet_ext.extensions import _agent_membership as definition
from midonet_ext.inventory import sync
from midonet_ext.membership import admission
from midonet_ext.membership import auditor
from midonet_ext.membership import converger
from midonet_ext.membership import host_search
from midonet_ext.membership import host_view
from midonet_ext.membership import store
from midonet_ext.runtime import jobs as runtime_jobs
from midonet_ext.runtime import notifications

_DELIVER = 'deliver memberships'
_AUDIT = 'audit the cluster'

# A request's body, in which the resource's name is the only key.
_Body = dict[str, resources.MembershipRequest]


def jobs(settings: conf_settings.Settings) -> list[runtime_jobs.Job]:
    """Return the sync worker's jobs that deliver and audit memberships."""

    def deliver(job_context: runtime_jobs.JobContext) -> runtime_jobs.Step:
        return converger.ZoneConverger(
            rest.RestClient(settings.endpoint),
            job_context.lease,
            settings,
            notifications.Emitter(),
            job_context.progress[_DELIVER],
        ).step

    def audit(job_context: runtime_jobs.JobContext) -> runtime_jobs.Step:
        return auditor.Auditor(
            job_context.lease, settings, job_context.progress[_AUDIT]
        ).step

    between_audits = auditor.interval(settings)
    return [
        runtime_jobs.Job(_DELIVER, deliver, reports_passes=True),
        runtime_jobs.Job(_AUDIT, audit, between_audits, reports_passes=True),
    ]


class AgentMembershipMixin(sync.SyncMixin):
    """Adds ``/agent_memberships`` to an ML2 plugin.

    Use it with MidonetAgentMixin, and put both before Ml2Plugin among the
    bases.
    """

    def __init__(self) -> None:
        neutron_extensions.append_api_extensions_path(extensions.__path__)
        super().__init__()
        self._admissions = admission.Admissions(self.midonet_settings)
        self._sync_worker.jobs += jobs(self.midonet_settings)

    @property
    def supported_extension_aliases(self) -> list[str]:
        plugin: Any = super()
        ours = definition.ALIAS, 'agent-audit', 'midonet-hosts'
        return [*plugin.supported_extension_aliases, *ours]

    def create_agent_membership(
        self, context: n_context.Context, agent_membership: _Body
    ) -> resources.Membership:
        request = {definition.COLLECTION_NAME: [agent_membership]}
        created: list[resources.Membership] = (
            self.create_agent_membership_bulk(context, request)
        )
        return created[0]

    @db_api.retry_if_session_inactive()
    def create_agent_membership_bulk(
        self,
        context: n_context.Context,
        agent_memberships: dict[str, list[_Body]],
    ) -> list[resources.Membership]:
        items = agent_memberships[definition.COLLECTION_NAME]
        bodies = [item[definition.RESOURCE_NAME] for item in items]
        return self._admissions.admit(
            context, [(body['id'], body['ip_address']) for body in bodies]
        )

    @db_api.retry_if_session_inactive()
    def get_agent_memberships(
        self,
        context: n_context.Context,
        filters: paging.Filters | None = None,
        fields: list[str] | None = None,
        sorts: paging.Sorts | None = None,
        limit: int | None = None,
        marker: str | None = None,
        page_reverse: bool = False,
    ) -> list[resources.Membership]:
        _authorize_reading(context)
        with causal.reader(context) as connection:
            found = store.list_resources(
                connection,
                filters or {},
                sorts or (),
                limit,
                marker,
                page_reverse,
            )
        return [db_utils.resource_fields(each, fields) for each in found]

    @db_api.retry_if_session_inactive()
    def get_agent_membership(
        self,
        context: n_context.Context,
        id: str,
        fields: list[str] | None = None,
    ) -> resources.Membership:
        _authorize_reading(context)
        with causal.reader(context) as connection:
            found = store.get_resource(connection, id)
        resource: resources.Membership = db_utils.resource_fields(
            found, fields
        )
        return resource

    def update_agent_membership(
        self,
        context: n_context.Context,
        id: str,
        agent_membership: _Body,
    ) -> resources.Membership:
        raise n_exc.BadRequest(
            resource=definition.RESOURCE_NAME,
            msg=_('A membership cannot change; delete and create it'),
        )

    @db_api.retry_if_session_inactive()
    def delete_agent_membership(
        self, context: n_context.Context, id: str
    ) -> None:
        self._admissions.remove(context, id.lower())

    @db_api.retry_if_session_inactive()
    def get_agent_findings(
        self, context: n_context.Context, filters: dict[str, list[str]]
    ) -> list[dict[str, str | None]]:
        """Return the last audit's findings. The route checks the policy."""
        with db_api.CONTEXT_READER.using(context) as session:
            found = auditor.stored(session.connection(), filters)
        return [finding._asdict() for finding in found]

    @db_api.retry_if_session_inactive()
    def get_midonet_hosts(
        self,
        context: n_context.Context,
        limit: int,
        marker: str | None = None,
        page_reverse: bool = False,
        **criteria: Any,
    ) -> list[resources.Host]:
        """Return a page of the hosts that match a ``host_search.Search``.

        The route checks the policy.
        """
        search = host_search.Search(**criteria)
        with causal.reader(context) as connection:
            ids = host_search.page(
                connection, search, limit, marker, page_reverse
            )
            return host_view.hosts(connection, ids)

    @db_api.retry_if_session_inactive()
    def get_midonet_cluster(
        self, context: n_context.Context
    ) -> resources.Cluster:
        with causal.reader(context) as connection:
            return host_view.cluster(connection)


def _authorize_reading(context: n_context.Context) -> None:
    # Left to Neutron, others would get an empty list or a 404, which reads
    # as "no host is admitted". A delete reads the membership first.
    if not policy.check(context, 'get_agent_membership', {}):
        raise exceptions.MembershipsForbidden()
