# SPDX-License-Identifier: Apache-2.0
"""The simulator's task importer, which blocks and skips as MidoNet's does."""

from collections.abc import Sequence
import itertools
import json
from typing import NamedTuple

import sqlalchemy as sa

from midonet_ext.sandbox.midonet import cluster as simulated

_TYPES = ('CREATE', 'DELETE', 'UPDATE', 'FLUSH')
_CONFIG = 'CONFIG'
_MEMBERSHIP = 'AGENTMEMBERSHIP'

_NEW_TASKS = sa.text(
    'SELECT id, type, data_type, resource_id, transaction_id, data '
    'FROM midonet_tasks WHERE id > :cursor ORDER BY id'
)
_REPORT = sa.text(
    'UPDATE midonet_data_state '
    'SET last_processed_task_id = :cursor, updated_at = CURRENT_TIMESTAMP'
)


class TaskRow(NamedTuple):
    """A row of ``midonet_tasks``, as the importer selects it."""

    id: int
    type: str
    data_type: str
    resource_id: str | None
    transaction_id: str
    data: str | None


class Blocked(Exception):
    """A task cannot be applied, so no later task is applied either."""

    def __init__(self, task: TaskRow, reason: str) -> None:
        super().__init__(f'task {task.id}: {reason}')


class Importer:
    """Applies the rows of ``midonet_tasks`` to the simulated cluster."""

    def __init__(self, cluster: simulated.Cluster, engine: sa.Engine) -> None:
        self._cluster = cluster
        self._store = cluster.store
        self._engine = engine
        self._config_ids: list[str] = [
            str(record['id'])
            for key, record in self._store.imported.items()
            if key.startswith(_CONFIG)
        ]

    @property
    def cursor(self) -> int:
        return int(self._store.imported.get('cursor', {'id': 0})['id'])

    def poll(self) -> None:
        """Apply new tasks in order, and report progress if all succeed."""
        with self._engine.connect() as connection:
            found = connection.execute(_NEW_TASKS, {'cursor': self.cursor})
            tasks = [TaskRow(*row) for row in found]
        for task in tasks:
            _check_row(task)
        for _, group in itertools.groupby(tasks, lambda t: t.transaction_id):
            self._apply_group(list(group))
        if self.cursor:
            with self._engine.begin() as connection:
                connection.execute(_REPORT, {'cursor': self.cursor})

    def _apply_group(self, tasks: Sequence[TaskRow]) -> None:
        """A group is parsed as a whole, but applied task by task."""
        for task, data in [(task, _parse(task)) for task in tasks]:
            with self._store.transaction():
                self._apply(task, data)
                self._store.imported.put('cursor', {'id': task.id})

    def _apply(self, task: TaskRow, data: dict[str, str]) -> None:
        key = f'{task.data_type}/{data["id"]}'
        exists = key in self._store.imported
        if task.type == 'DELETE' and not exists:
            return
        if task.type == 'CREATE' and exists:
            raise Blocked(task, 'the record exists')
        match task.type, task.data_type:
            case 'CREATE', 'CONFIG':
                if data['id'] not in self._store.zones:
                    protocol = data['tunnel_protocol'].lower()
                    self._cluster.put_zone(data['id'], 'DEFAULT', protocol)
                self._store.imported.put(key, data)
                self._config_ids.append(data['id'])
            case 'CREATE', 'AGENTMEMBERSHIP':
                zone_id = self._zone_id(task)
                if data['id'] not in self._store.hosts:
                    raise Blocked(task, 'no such host')
                self._cluster.add_member(
                    zone_id, data['id'], data['ip_address']
                )
                self._store.imported.put(key, data)
            case 'DELETE', 'AGENTMEMBERSHIP':
                zone_id = self._zone_id(task)
                if not self._cluster.remove_member(zone_id, data['id']):
                    raise Blocked(task, 'the host is not in the zone')
                self._store.imported.delete(key)
            case _:
                raise Blocked(task, 'the operation is not supported')

    def _zone_id(self, task: TaskRow) -> str:
        configs = self._config_ids
        if len(configs) != 1:
            raise Blocked(task, f'there are {len(configs)} configs')
        if configs[0] not in self._store.zones:
            raise Blocked(task, 'the zone does not exist')
        return configs[0]


def _check_row(task: TaskRow) -> None:
    if task.type not in _TYPES or task.data_type not in (_CONFIG, _MEMBERSHIP):
        raise Blocked(task, 'unknown type or data_type')
    if task.resource_id and not simulated.canonical_id(task.resource_id):
        raise Blocked(task, 'malformed resource_id')


def _parse(task: TaskRow) -> dict[str, str]:
    if task.type != 'CREATE':
        return {'id': simulated.canonical_id(task.resource_id) or ''}
    try:
        data = dict(json.loads(task.data or ''))
    except (TypeError, ValueError):
        raise Blocked(task, 'malformed JSON') from None
    data['id'] = simulated.canonical_id(data.get('id'))
    if task.data_type == _CONFIG:
        valid = str(data.get('tunnel_protocol')).lower() in ('vxlan', 'gre')
    else:
        valid = simulated.is_ipv4(data.get('ip_address'))
    if not valid or not data['id']:
        raise Blocked(task, 'malformed id, address or protocol')
    return data
