# SPDX-License-Identifier: Apache-2.0
"""Put a router in ERROR while one of its ports cannot be bound."""

from neutron.db.models import l3 as l3_models
from neutron.db.models import l3agent
from neutron_lib import constants
from neutron_lib import context as n_context
from neutron_lib.api.definitions import portbindings
from neutron_lib.db import api as db_api
import sqlalchemy as sa

from midonet_ext.cluster import documents
from midonet_ext.db import engine as db_engine
from midonet_ext.moves import ports
from midonet_ext.overlay import router_status
from midonet_ext.runtime import jobs

Router = l3_models.Router

_INTERVAL = 5


def describe(router: l3_models.Router) -> str | None:
    """Return a router's ``status_description``."""
    if router.status != constants.ERROR:
        return None
    for link in router.attached_ports:
        if any(
            binding.vif_type == portbindings.VIF_TYPE_BINDING_FAILED
            for binding in link.port.port_bindings
        ):
            return (
                f'Its port {link.port_id} cannot be bound to network '
                f'{link.port.network_id}.'
            )
    with db_api.CONTEXT_READER.using(n_context.get_admin_context()) as session:
        for kind, object_id in session.execute(
            router_status.failed_parts(router.id)
        ):
            part = documents.Key(documents.Kind(kind), object_id)
            return f'MidoNet has refused the {part}.'
    return None


def job() -> jobs.Job:
    """Return the job that keeps the stored statuses current."""

    def create(job_context: jobs.JobContext) -> jobs.Step:
        def step() -> float:
            with job_context.lease.read() as connection:
                outdated = _find_outdated(connection)
            for status, router_ids in outdated.items():
                for batch in db_engine.batches(router_ids):
                    update = sa.update(Router).where(Router.id.in_(batch))
                    with job_context.lease.write() as connection:
                        connection.execute(update.values(status=status))
            return _INTERVAL

        return step

    return jobs.Job("update the routers' statuses", create)


def _find_outdated(connection: sa.Connection) -> dict[str, list[str]]:
    """Return the routers whose status must change, by the new status."""
    link, binding = l3_models.RouterPort, ports.PortBinding
    has_failed = Router.id.in_(
        sa.select(link.router_id)
        .join(binding, binding.port_id == link.port_id)
        .where(binding.vif_type == portbindings.VIF_TYPE_BINDING_FAILED)
    )
    # A router that is on no agent may have another provider.
    hosted = sa.select(Router.id).where(
        Router.id.in_(sa.select(l3agent.RouterL3AgentBinding.router_id))
    )
    changes = {
        constants.ERROR: (Router.status == constants.ACTIVE) & has_failed,
        constants.ACTIVE: (Router.status == constants.ERROR) & ~has_failed,
    }
    return {
        status: list(connection.scalars(hosted.where(condition)))
        for status, condition in changes.items()
    }
