# SPDX-License-Identifier: Apache-2.0
"""The server's half of a service that runs on service agents."""

import abc
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
import contextlib
import dataclasses
import functools
from typing import Any

from neutron_lib import context as n_context
from neutron_lib import rpc as n_rpc
from neutron_lib.db import api as db_api
from oslo_config import cfg
import oslo_messaging
import sqlalchemy as sa
from sqlalchemy import orm

from midonet_ext.common import plugins
from midonet_ext.common import rpc
from midonet_ext.common import service_protocol as protocol
from midonet_ext.common import startup
from midonet_ext.conf import sections
from midonet_ext.conf import service_agents as conf
from midonet_ext.moves import failover
from midonet_ext.runtime import jobs
from midonet_ext.runtime import runner
from midonet_ext.runtime import worker
from midonet_ext.scheduler import bindings
from midonet_ext.scheduler import counters
from midonet_ext.scheduler import devices
from midonet_ext.scheduler import drivers
from midonet_ext.scheduler import liveness
from midonet_ext.scheduler import placement
from midonet_ext.scheduler import reachability
from midonet_ext.scheduler import reports

Context = n_context.Context


class Edit:
    """Changes bindings within one transaction of ``Service.editing``.

    Call ``create`` or ``advance`` before you read the resource's own rows:
    that call takes the lock which keeps other edits out.
    """

    def __init__(
        self,
        session: orm.Session,
        placer: placement.Placer,
        host_filters: bindings.GetHostFilters = bindings.no_host_filters,
    ) -> None:
        self.session = session
        # The hosts to wake after the commit.
        self.hosts: set[str] = set()
        self._placer = placer
        self._host_filters = host_filters

    def create(self, resource_id: str, request: placement.Request) -> None:
        """Bind a new resource to the best device, or raise NothingFits."""
        connection = self.session.connection()
        choice = self._placer.claim(connection, request)
        bindings.create(connection, resource_id, request, choice)
        self.hosts.add(choice.host)

    def advance(self, resource_id: str) -> bindings.State | None:
        """Lock a resource and raise its revision. None means it is gone."""
        state = bindings.advance(self.session.connection(), resource_id)
        if state and state.host:
            self.hosts.add(state.host)
        return state

    def move(
        self, advanced: bindings.State, agent_id: str | None = None
    ) -> None:
        """Rebind a resource to the best device, of that agent if given."""
        connection = self.session.connection()
        request = dataclasses.replace(
            advanced.request(self._host_filters(connection, advanced)),
            only_agent_id=agent_id,
        )
        # Going back to a copy that still serves is no new work.
        choice = bindings.old_device(connection, advanced.resource_id)
        if not (
            choice
            and choice.agent_id == agent_id
            and placement.take_slot(connection, choice.device_id)
        ):
            choice = self._placer.claim(connection, request)
        bindings.move(connection, advanced, choice.device_id)
        self.hosts.add(choice.host)

    def move_if_unfit(self, advanced: bindings.State) -> None:
        """Rebind a resource if it has no host, or one that cannot serve it."""
        self.session.flush()
        filters = self._host_filters(self.session.connection(), advanced)
        host = advanced.host
        if host is None or any(applies(host) for applies in filters.values()):
            self.move(advanced)

    def delete(self, advanced: bindings.State) -> None:
        """Unbind a resource. Delete its own rows before this call."""
        self.session.flush()
        bindings.delete(self.session.connection(), advanced)


class Service(abc.ABC):
    """Places a service's resources, talks to its agents, and fails them over.

    Subclass it, set ``kind``, and keep an instance as your plugin's
    ``service``, where the drain plugin finds it. The plugin must pass
    ``worker`` to its ``add_worker``, and return ``listen()`` from its
    ``start_rpc_listeners``. Change resources only inside ``editing``.
    """

    kind: protocol.Kind

    def __init__(self) -> None:
        startup.prepare_server()
        self._options = sections.read(cfg.CONF, conf.GROUP, conf.OPTS)
        names = [self._options['scheduler_driver']]
        try:
            (entry,) = plugins.StrictManager(drivers.NAMESPACE, names)
        except plugins.CannotLoad as error:
            raise sections.InvalidOption(
                conf.GROUP, 'scheduler_driver', str(error)
            ) from None
        self.placer = placement.Placer(entry.plugin())
        self.worker = worker.LeasedWorker(self.kind.resource)
        if self._options['failover']:
            self.worker.jobs.append(
                jobs.Job('fail over', self._create_failover)
            )
        self._casts = runner.Runner(f'{self.kind.agent_type}s', deadline=0)

    @abc.abstractmethod
    def describe(
        self, session: orm.Session, resource_ids: Collection[str]
    ) -> Mapping[str, Mapping[str, object]]:
        """Return all that a driver needs to know of each resource, by id."""

    @abc.abstractmethod
    def observe(
        self, session: orm.Session, state: bindings.State, seen: Any
    ) -> None:
        """Store what a driver has measured, in the form that it sent."""

    def host_filters(
        self, connection: sa.Connection, state: bindings.State
    ) -> reachability.HostFilters:
        """Return what rules a host out for a resource, by the reason."""
        return {}

    def why_not_serving(
        self, context: Context, state: bindings.State
    ) -> str | None:
        """Return what a resource lacks although its agent has applied it."""
        return None

    def names(
        self, session: orm.Session, resource_ids: Collection[str]
    ) -> dict[str, str]:
        """Return the names of the resources that have one, by id."""
        return {}

    def listen(
        self, *more_endpoints: object
    ) -> list[oslo_messaging.MessageHandlingServer]:
        """Start to answer the agents' calls, and return the RPC servers."""
        topic = self.kind.server_topic
        return list(rpc.listen(topic, _AgentCallbacks(self), *more_endpoints))

    @contextlib.contextmanager
    def editing(self, context: Context) -> Iterator[Edit]:
        """Open a transaction, and wake the agents concerned after it."""
        try:
            with db_api.CONTEXT_WRITER.using(context) as session:
                edit = Edit(session, self.placer, self.host_filters)
                yield edit
        except placement.NothingFits:
            with db_api.CONTEXT_WRITER.using(context) as session:
                name, label = counters.SCHEDULING_FAILURES, self.kind.resource
                counters.add(session.connection(), name, label)
            raise
        self.wake(edit.hosts)

    @db_api.retry_if_session_inactive()
    def get_devices(
        self, context: Context, agent_id: str
    ) -> Sequence[Mapping[str, object]]:
        """List the devices of an agent, whichever service it belongs to."""
        with db_api.CONTEXT_READER.using(context) as session:
            return devices.of_agent(session.connection(), agent_id)

    @db_api.retry_if_session_inactive()
    def get_device(
        self, context: Context, agent_id: str, id_or_name: str
    ) -> Mapping[str, object]:
        with db_api.CONTEXT_READER.using(context) as session:
            return devices.get(session.connection(), agent_id, id_or_name)

    @db_api.retry_if_session_inactive()
    def set_device_enabled(
        self, context: Context, agent_id: str, id_or_name: str, enabled: bool
    ) -> Mapping[str, object]:
        with db_api.CONTEXT_WRITER.using(context) as session:
            connection = session.connection()
            return devices.set_enabled(
                connection, agent_id, id_or_name, enabled
            )

    def wake(self, hosts: Iterable[str]) -> None:
        """Tell agents to sync now.

        This returns at once, so that a dead broker delays no request.
        """
        for host in hosts:
            cast = functools.partial(self._cast, host)
            call = runner.Call('wake', cast, replaces={'wake'})
            self._casts.submit(host, call)

    def _cast(self, host: str) -> None:
        target = oslo_messaging.Target(
            topic=self.kind.agent_topic, server=host, version=protocol.VERSION
        )
        context = n_context.get_admin_context_without_session()
        with rpc.asking('the message bus'):
            n_rpc.get_client(target).cast(context, 'wake')

    def _create_failover(self, job_context: jobs.JobContext) -> jobs.Step:
        rate = self._options['failovers_per_minute']
        return failover.Failover(
            self.kind,
            self.placer,
            job_context.lease,
            self.wake,
            rate,
            host_filters=self.host_filters,
        ).step


class _AgentCallbacks:
    """The RPC methods that service agents call.

    All use the writer database, because a replica could lag behind a wake-up.
    """

    target = oslo_messaging.Target(version=protocol.VERSION)

    def __init__(self, service: Service) -> None:
        self._service = service

    @db_api.retry_if_session_inactive()
    def sync(
        self, context: Context, host: str, report: protocol.Report
    ) -> dict[str, protocol.Assignment] | None:
        """Store a report, and return what each device must run.

        Return None until the agent's first heartbeat has arrived.
        """
        agent = sa.select(liveness.Agent.id).filter_by(
            agent_type=self._service.kind.agent_type, host=host
        )
        with db_api.CONTEXT_WRITER.using(context) as session:
            agent_id = session.scalar(agent)
            if agent_id is None:
                return None
            answer = reports.record(session.connection(), agent_id, report)
        self._service.wake(answer.hosts_to_wake)
        return answer.assignments

    @db_api.retry_if_session_inactive()
    def fetch(
        self, context: Context, host: str, ids: list[str]
    ) -> list[protocol.Resource]:
        with db_api.CONTEXT_WRITER.using(context) as session:
            states = hosted_at(session, host, ids)
            described = self._service.describe(session, states)
        return [
            {
                **body,
                'id': resource_id,
                'revision': states[resource_id].revision,
            }
            for resource_id, body in described.items()
        ]

    @db_api.retry_if_session_inactive()
    def observe(
        self, context: Context, host: str, seen: Mapping[str, object]
    ) -> None:
        with db_api.CONTEXT_WRITER.using(context) as session:
            for state in hosted_at(session, host, seen).values():
                self._service.observe(session, state, seen[state.resource_id])


def hosted_at(
    session: orm.Session, host: str, resource_ids: Collection[str]
) -> dict[str, bindings.State]:
    """Return the bindings of those of the resources that a host runs."""
    states = bindings.states(session.connection(), resource_ids)
    return {
        resource_id: state
        for resource_id, state in states.items()
        if (state.host or '').lower() == host.lower()
    }
