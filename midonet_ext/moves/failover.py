# SPDX-License-Identifier: Apache-2.0
"""Move the resources of dead service agents to live ones."""

from collections.abc import Callable, Iterable
import time

from oslo_config import cfg
from oslo_db import exception as db_exc
from oslo_log import log as logging
import sqlalchemy as sa

from midonet_ext.common import service_protocol as protocol
from midonet_ext.db import lease as db_lease
from midonet_ext.runtime import faults
from midonet_ext.scheduler import bindings
from midonet_ext.scheduler import counters
from midonet_ext.scheduler import liveness
from midonet_ext.scheduler import placement
from midonet_ext.scheduler import selection

LOG = logging.getLogger(__name__)

Agent = liveness.Agent

_INTERVAL = 2.0
# Failover waits for this many times agent_down_time.
_DEAD_AFTER_PERIODS = 2


class Failover:
    """The job that rebinds resources whose agent or device is gone.

    It moves at most ``per_minute`` resources a minute. It pauses while most
    agents are silent, because that points to the message bus rather than to
    the agents. ``wake`` is called with the hosts that a move concerns.
    """

    def __init__(
        self,
        kind: protocol.Kind,
        placer: placement.Placer,
        lease: db_lease.Lease,
        wake: Callable[[Iterable[str]], None],
        per_minute: int,
        clock: Callable[[], float] = time.monotonic,
        host_filters: bindings.GetHostFilters = bindings.no_host_filters,
    ) -> None:
        self._kind = kind
        self._placer = placer
        self._lease = lease
        self._wake = wake
        self._host_filters = host_filters
        self._rate = per_minute / 60
        self._clock = clock
        # A token bucket: each move takes one token.
        self._tokens = 0.0
        # Heartbeats cannot be trusted across a gap in our own checks, such as
        # a restart of the server or of the database.
        self._trusted_since = self._checked_at = clock()
        self._pause = faults.FaultLog(
            f'Failover of {kind.resource}s is paused',
            f'Failover of {kind.resource}s resumes',
        )
        self._stranded = faults.FaultLog(
            f'No agent can take over a {kind.resource}',
            f'No {kind.resource} is left on a dead agent',
        )

    def step(self) -> float:
        """Make one pass, and return the seconds until the next."""
        with self._lease.read() as connection:
            if not self._trusts_heartbeats(connection):
                return _INTERVAL
            stranded = [
                bindings.State(*row)
                for row in connection.execute(self._select_stranded())
            ]
        # Once a resource finds no room, those with the same needs wait too.
        failures: dict[tuple[str, ...], Exception] = {}
        for state in stranded:
            if self._tokens < 1:
                return _INTERVAL
            with self._lease.read() as connection:
                reasons = self._host_filters(connection, state).keys()
            needs = state.driver, state.zones, *reasons
            if needs not in failures:
                try:
                    self._move(state)
                except (placement.NothingFits, db_exc.RetryRequest) as error:
                    failures[needs] = getattr(error, 'inner_exc', error)
        self._stranded.update(next(iter(failures.values()), None))
        return _INTERVAL

    def _trusts_heartbeats(self, connection: sa.Connection) -> bool:
        """Return whether silence means death. Also add the tokens due."""
        silent, total = connection.execute(
            sa.select(
                sa.func.count(sa.case((liveness.is_silent(), 1))),
                sa.func.count(),
            )
            .where(Agent.agent_type == self._kind.agent_type)
            .where(Agent.admin_state_up)
        ).one()
        now, period = self._clock(), cfg.CONF.agent_down_time
        gap, self._checked_at = now - self._checked_at, now
        burst = max(1, self._rate * _INTERVAL)
        self._tokens = min(burst, self._tokens + gap * self._rate)
        is_outage = 2 * silent > total
        self._pause.update(
            is_outage and f'{silent} of {total} agents are silent'
        )
        if is_outage or gap > period:
            self._trusted_since = now
        # After an outage, the slower agents get time to report as well.
        return bool(now - self._trusted_since >= period)

    def _select_stranded(self) -> selection.Query:
        # A disabled agent is down for maintenance, as Neutron has it.
        is_dead = Agent.admin_state_up & liveness.is_silent(
            _DEAD_AFTER_PERIODS
        )
        return bindings.select_states().where(
            bindings.Binding.agent_type == self._kind.agent_type,
            sa.or_(Agent.id.is_(None), is_dead, bindings.Device.retired),
        )

    def _move(self, seen: bindings.State) -> None:
        with self._lease.write() as connection:
            state = bindings.advance(connection, seen.resource_id)
            still = self._select_stranded().where(
                bindings.Binding.resource_id == seen.resource_id
            )
            if state is None or not connection.execute(still).first():
                return
            request = state.request(self._host_filters(connection, state))
            choice = self._placer.claim(connection, request)
            bindings.move(connection, state, choice.device_id)
            counters.add(connection, counters.FAILOVERS, self._kind.resource)
        self._tokens -= 1
        LOG.warning(
            'Failing %s %s over from %s to %s',
            self._kind.resource,
            state.resource_id,
            state.host or 'a deleted agent',
            choice.host,
        )
        self._wake(filter(None, [choice.host, state.host]))
