# SPDX-License-Identifier: Apache-2.0
"""One BIG-IP, and this agent's partition on it."""

import contextlib

from midonet_ext.agent.service import driver
from midonet_ext.remote import errors
from midonet_ext.remote import http
from midonet_ext.services.loadbalancer import fields
from midonet_ext.services.loadbalancer.node import model
from midonet_ext.services.loadbalancer.node.f5 import client
from midonet_ext.services.loadbalancer.node.f5 import objects


class Device:
    def __init__(self, endpoint: http.Endpoint, partition: str) -> None:
        self._api = client.BigIp(endpoint)
        self._partition = partition
        # An earlier run of the agent may have ended before it could save.
        self._is_saved = False

    def survey(self) -> dict[str, driver.Observation]:
        if not self._api.find(f'auth/partition/{self._partition}'):
            self._api.call('POST', 'auth/partition', {'name': self._partition})
        self._save()
        found = {}
        for pool in list(self._api.items('ltm/pool', self._partition)):
            pool_id = pool['name'].removeprefix(objects.POOL_PREFIX)
            if pool_id != pool['name'] and not fields.problem(pool_id, 'id'):
                found[pool_id] = self._observe(pool_id)
        return found

    def converge(self, pool_id: str, pool: model.Pool | None) -> None:
        """It reads before it writes, so a lost answer needs no care."""
        names = objects.Names(self._partition, pool_id)
        present = self._read(names)
        wanted = objects.render(pool, names) if pool else {}
        if changes := objects.changes(present, wanted):
            try:
                self._api.transact(changes)
            finally:
                self._is_saved = False
        for path in present.keys() - wanted.keys():
            if address := present[path].get('address'):
                # It is refused while another pool has a member there.
                with contextlib.suppress(errors.Refused):
                    self._api.call('DELETE', names.path('ltm/node', address))

    def _read(self, names: objects.Names) -> objects.Objects:
        found: dict[str, client.Item | None] = {}
        if pool := self._api.find(names.pool):
            for path in names.monitors_in(pool.get('monitor', '')):
                found[path] = self._api.find(path)
            found[names.pool] = pool
            # Listed, as a GET of a missing member can answer 200.
            for member in self._api.items(names.members, self._partition):
                found[names.path(names.members, member['name'])] = member
        for path in names.cookie, names.virtual:
            found[path] = self._api.find(path)
        return {path: item for path, item in found.items() if item}

    def _observe(self, pool_id: str) -> driver.Observation:
        names = objects.Names(self._partition, pool_id)
        try:
            entries = self._api.call('GET', f'{names.pool}/stats')['entries']
            if nested := next(iter(entries.values())).get('nestedStats'):
                entries = nested['entries']
            bits_in, bits_out, total, active = (
                int(entries[f'serverside.{name}']['value'])
                for name in ('bitsIn', 'bitsOut', 'totConns', 'curConns')
            )
            failing = [
                objects.member_id(member)
                for member in self._api.items(names.members, self._partition)
                if member.get('state') == 'down'
            ]
        except (errors.Refused, LookupError, StopIteration, ValueError):
            # One pool's trouble, such as its deletion, is not the device's.
            return driver.Observation()
        counters = model.Counters(bits_in // 8, bits_out // 8, total, active)
        return model.observation(counters, failing)

    def _save(self) -> None:
        """Saving is slow, so one save covers all the changes before it."""
        if not self._is_saved:
            self._is_saved = True
            try:
                self._api.call('POST', 'sys/config', {'command': 'save'})
            except errors.RemoteError:
                self._is_saved = False
                raise
