# SPDX-License-Identifier: Apache-2.0
"""Find the package's tables, and its rows in Neutron's own."""

from collections.abc import Iterator, Sequence
import functools

from neutron.db import models_v2
from neutron.db.quota import models as quota_models
from oslo_config import cfg
from oslo_utils import timeutils
import sqlalchemy as sa

from midonet_ext import constants
from midonet_ext.cmd import enabled
from midonet_ext.cmd import service_agents
from midonet_ext.cmd.cleanup import neutron_api
from midonet_ext.cmd.cleanup import plan as plans
from midonet_ext.common import text
from midonet_ext.db import head
from midonet_ext.db.migration import existing
from midonet_ext.db.models import membership as membership_models
from midonet_ext.db.models import worker as worker_models
from midonet_ext.extensions import _agent_membership
from midonet_ext.extensions import _fwaas_status_description
from midonet_ext.extensions import _loadbalancer
from midonet_ext.extensions import agent_drain
from midonet_ext.overlay import tables as overlay_tables
from midonet_ext.services.loadbalancer import kind
from midonet_ext.services.loadbalancer.server import ports

# networking-midonet has tables of these names too.
_SHARED_NAMES = {
    membership_models.Task.__tablename__,
    membership_models.DataState.__tablename__,
}
# An API that has one of these extensions runs a plugin of ours.
_ALIASES = {
    _agent_membership.ALIAS,
    _fwaas_status_description.ALIAS,
    _loadbalancer.ALIAS,
    agent_drain.Agent_drain.alias,
}
_NOTES = (
    'Pools, VIPs, members, monitors and memberships go with the tables, and '
    'only a backup can bring them back.',
    "neutron-fwaas's tables stay, with your firewall groups, policies and "
    "rules. So do the hosts in MidoNet's tunnel zone.",
)
_IMPORTER_NOTE = (
    "MidoNet's importer reads midonet_tasks. Disable it before that table "
    'goes.'
)


def find(
    engine: sa.Engine, conf: cfg.ConfigOpts, api: neutron_api.NeutronApi
) -> plans.Plan:
    plan = plans.Plan(notes=list(_NOTES))
    # Leases and heartbeats are compared with the clock, so each is read at
    # the start of a transaction. An older snapshot would show it as expired.
    with engine.connect() as connection:
        agents = service_agents.read(connection)
        tables = _our_tables(connection)
        names = {table.name for table in tables}
        # The tables go first, as their foreign keys hold the rest.
        plan.leftovers += _tables(engine, connection, tables)
        plan.leftovers += _vip_ports(connection, api)
        plan.leftovers += _agents(engine, agents)
        plan.leftovers += _quotas(engine, connection)
        undeletable = list(_overlay_objects(connection))
        if _uses_importer(connection, names):
            plan.notes.append(_IMPORTER_NOTE)
    if not plan.leftovers:
        return plan
    plan.obstacles += [
        f'replace or remove {option}'
        for option in enabled.options_that_load_us(conf)
    ]
    plan.obstacles += undeletable
    if worker_models.Lease.__tablename__ in names:
        with engine.connect() as connection:
            plan.obstacles += _active_workers(connection)
    plan.obstacles += [
        f"stop midonet-ext's {agent.agent_type} on {agent.host}, and wait "
        f'for agent_down_time ({conf.agent_down_time} s)'
        for agent in agents
        if agent.is_alive
    ]
    plan.obstacles += _running_plugins(api)
    return plan


def _our_tables(connection: sa.Connection) -> list[sa.Table]:
    """Return those that exist, each before the tables that it refers to."""
    present = set(sa.inspect(connection).get_table_names())
    is_theirs = existing.ExistingTables(connection).is_from_networking_midonet
    tables = [
        table
        for table in reversed(head.tables())
        if table.name in present
        and not (table.name in _SHARED_NAMES and is_theirs(table))
    ]
    if constants.VERSION_TABLE in present:
        # Once it has gone, a migration would make the missing tables again.
        tables.insert(0, sa.Table(constants.VERSION_TABLE, sa.MetaData()))
    return tables


def _overlay_objects(connection: sa.Connection) -> Iterator[str]:
    """Stock Neutron could neither serve nor delete these."""
    router, network = overlay_tables.Router, overlay_tables.Network
    for model, is_ours in (
        (router, overlay_tables.is_midonet_router(router.id)),
        (network, overlay_tables.is_on_midonet(network.id)),
    ):
        query = sa.select(sa.func.count()).select_from(model).where(is_ours)
        if count := connection.scalar(query):
            yield f"delete MidoNet's {model.__tablename__} ({count} left)"


def _execute(engine: sa.Engine, statement: sa.Executable) -> None:
    with engine.begin() as connection:
        connection.execute(statement)


def _tables(
    engine: sa.Engine, connection: sa.Connection, tables: Sequence[sa.Table]
) -> Iterator[plans.Leftover]:
    for table in tables:
        rows = connection.scalar(sa.select(sa.func.count()).select_from(table))
        drop = functools.partial(_execute, engine, sa.schema.DropTable(table))
        yield plans.Leftover('table', table.name, drop, f'rows: {rows}')


def _vip_ports(
    connection: sa.Connection, api: neutron_api.NeutronApi
) -> Iterator[plans.Leftover]:
    """The API deletes these, so that Neutron's drivers and agents follow."""
    port = models_v2.Port.__table__.c
    for port_id, project_id in connection.execute(
        sa.select(port.id, port.project_id)
        .where(
            port.device_owner == kind.PORT_OWNER,
            port.device_id.startswith(ports.DEVICE_PREFIX),
        )
        .order_by(port.id)
    ):
        delete = functools.partial(api.delete_port, port_id)
        detail = text.one_line(f'of project {project_id}', 100)
        yield plans.Leftover('VIP port', port_id, delete, detail)


def _agents(
    engine: sa.Engine, agents: Sequence[service_agents.AgentState]
) -> Iterator[plans.Leftover]:
    """An L3 agent's row stays, because Neutron's own agent takes it over."""
    for agent in agents:
        if agent.agent_type == kind.KIND.agent_type:
            deletion = sa.delete(service_agents.Agent).filter_by(id=agent.id)
            delete = functools.partial(_execute, engine, deletion)
            detail = f'{agent.agent_type} on {agent.host}'
            yield plans.Leftover('agent', agent.id, delete, detail)


def _quotas(
    engine: sa.Engine, connection: sa.Connection
) -> Iterator[plans.Leftover]:
    """Neutron would go on showing these limits in each project's quota."""
    quota = quota_models.Quota
    names = [name[:-1] for name in _loadbalancer.RESOURCE_ATTRIBUTE_MAP]
    for name, projects in connection.execute(
        sa.select(quota.resource, sa.func.count())
        .where(quota.resource.in_(names))
        .group_by(quota.resource)
    ):
        deletion = sa.delete(quota).filter_by(resource=name)
        delete = functools.partial(_execute, engine, deletion)
        yield plans.Leftover('quota', name, delete, f'projects: {projects}')


def _uses_importer(connection: sa.Connection, table_names: set[str]) -> bool:
    state = membership_models.JournalState
    return state.__tablename__ in table_names and (
        connection.scalar(sa.select(state.delivery))
        == constants.DELIVERY_IMPORTER
    )


def _active_workers(connection: sa.Connection) -> list[str]:
    lease = worker_models.Lease
    query = sa.select(lease.name, lease.holder).where(
        lease.expires_at > timeutils.utcnow()
    )
    return [
        f'restart neutron-periodic-workers at {holder} without our plugins, '
        f'as it runs the {name} worker'
        for name, holder in connection.execute(query.order_by(lease.name))
    ]


def _running_plugins(api: neutron_api.NeutronApi) -> list[str]:
    """Ask the API itself, which may not have read the new options yet."""
    try:
        with plans.attempting("ask Neutron's API"):
            aliases = sorted(api.extension_aliases() & _ALIASES)
    except plans.Failed as error:
        return [f"start the API, and set an admin's OS_* variables ({error})"]
    if not aliases:
        return []
    return [
        'restart the API without our plugins, as it still offers '
        + ', '.join(aliases)
    ]
