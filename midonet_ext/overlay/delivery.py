# SPDX-License-Identifier: Apache-2.0
"""Take one step in the cluster, and say what it means for the ledger."""

import datetime
from typing import NamedTuple

from oslo_utils import timeutils

from midonet_ext.cluster import documents
from midonet_ext.cluster import neutron_api
from midonet_ext.common import http_errors
from midonet_ext.common import text
from midonet_ext.overlay import ledger
from midonet_ext.overlay import plan

Action = plan.Action

# How long a write that got no answer may still land.
WATCH_TIME = datetime.timedelta(minutes=2)


class Outcome(NamedTuple):
    """The result of a step."""

    entry: ledger.Entry
    error: http_errors.RemoteError | None = None
    # The object is gone from the cluster, while others may depend on it.
    lost: documents.Document | None = None

    @property
    def suspects(self) -> list[documents.Key]:
        """The parents of which the cluster may have lost one."""
        if _status(self.error) != 404:
            return []
        known = filter(None, (self.entry.applied, self.entry.wanted))
        return [parent for each in known for parent in each.parents]

    @property
    def suspect_router(self) -> str | None:
        """The router whose gateway the cluster may have lost."""
        document = self.entry.applied
        if isinstance(document, documents.FloatingIp):
            return document.router_id if _status(self.error) == 409 else None
        return None

    @property
    def may_be_outage(self) -> bool:
        """Whether the failure may have nothing to do with this object."""
        return bool(self.error) and _status(self.error) not in (400, 404, 409)


def intent(entry: ledger.Entry, step: plan.Step) -> ledger.Entry:
    """Return the entry that holds true whether or not a write lands."""
    is_widening = step.action in (Action.CREATE, Action.UPDATE)
    applied = step.document if is_widening else entry.applied
    return entry.changed(timeutils.utcnow(), applied=applied, in_doubt=True)


def take(
    cluster: neutron_api.NeutronClient, entry: ledger.Entry, step: plan.Step
) -> Outcome:
    try:
        if not step.document:
            return _read(cluster, entry)
        _write(cluster, step.action, step.document)
    except http_errors.RemoteError as error:
        return Outcome(_after_failure(entry, step, error), error)
    is_deleted = step.action is Action.DELETE
    applied = None if is_deleted else step.document
    new = entry.changed(timeutils.utcnow(), applied=applied, damaged=False)
    # A port that is deleted to be created again loses its binding.
    is_replaced = is_deleted and entry.wanted
    return Outcome(new, lost=step.document if is_replaced else None)


def _read(cluster: neutron_api.NeutronClient, entry: ledger.Entry) -> Outcome:
    found = cluster.read(entry.key)
    now = timeutils.utcnow()
    is_watched = entry.watch_until and entry.watch_until > now
    new = entry.changed(
        now,
        applied=found,
        in_doubt=False,
        damaged=entry.damaged and bool(found),
        watch_until=entry.watch_until if is_watched else None,
        parent_id=entry.parent_id or (found and ledger.parent_id(found)),
    )
    is_lost = not found or (
        documents.is_unlinked(found)
        and not documents.is_unlinked(entry.applied)
    )
    return Outcome(new, lost=entry.applied if is_lost else None)


def _write(
    cluster: neutron_api.NeutronClient,
    action: Action,
    document: documents.Document,
) -> None:
    if action in (Action.DELETE, Action.RESTORE):
        cluster.delete(document)
    if action in (Action.CREATE, Action.RESTORE):
        cluster.create(document)
    if action in (Action.NARROW, Action.UPDATE):
        cluster.update(document)


def _after_failure(
    entry: ledger.Entry, step: plan.Step, error: http_errors.RemoteError
) -> ledger.Entry:
    now = timeutils.utcnow()
    # Only a 400 to a step's only write leaves the object as the ledger has it.
    is_single = not getattr(step.document, 'link', None)
    if step.document and not (is_single and _status(error) == 400):
        entry = intent(entry, step)
        # Such a status comes from a proxy, which may have given up too early.
        if _status(error) in (None, 502, 504):
            entry = entry.changed(now, watch_until=now + WATCH_TIME)
    cause = text.one_line(str(error), 255)
    return entry.changed(now, cause=cause, has_failed=True)


def _status(error: Exception | None) -> int | None:
    return error.status if isinstance(error, http_errors.Refused) else None
