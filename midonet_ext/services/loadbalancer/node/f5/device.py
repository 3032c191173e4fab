# SPDX-License-Identifier: Apache-2.0
"""One BIG-IP, and this agent's partition on it."""

import collections
from collections.abc import Iterable, Sequence
import contextlib

from oslo_log import log as logging

from midonet_ext.agent.service import driver
from midonet_ext.common import http
from midonet_ext.common import http_errors
from midonet_ext.common import lbaas_fields
from midonet_ext.services.loadbalancer.node import model
from midonet_ext.services.loadbalancer.node.f5 import client
from midonet_ext.services.loadbalancer.node.f5 import nodes as f5_nodes
from midonet_ext.services.loadbalancer.node.f5 import objects

LOG = logging.getLogger(__name__)


class BigIpDevice:
    """Makes one partition of a BIG-IP hold the pools that it should."""

    def __init__(self, endpoint: http.RestEndpoint, partition: str) -> None:
        self._api = client.BigIp(endpoint)
        self._partition = partition
        # An earlier run of the agent may have ended before it could save.
        self._is_saved = False
        # Or before it could delete a node that had lost its last member.
        self._are_nodes_clean = False

    def survey(self) -> dict[str, driver.Observation]:
        """Return what is measured of each pool in the partition, by its id.

        This also creates the partition, deletes unused nodes and saves the
        device's configuration, if any of that is due.
        """
        if not self._api.find(f'auth/partition/{self._partition}'):
            self._api.call('POST', 'auth/partition', {'name': self._partition})
        self._clean_up_nodes()
        self._save()
        return {pool_id: self._observe(pool_id) for pool_id in self.pool_ids()}

    def converge(self, pool_id: str, pool: model.Pool | None) -> None:
        """Make the device's objects match a pool, or with None delete them.

        The device is read first, so it is safe to repeat a call whose answer
        was lost.
        """
        names = objects.Names(self._partition, pool_id)
        addresses = {m.address for m in pool.members} if pool else set()
        try:
            nodes = self._share_nodes(addresses)
            present = self._read(names)
            try:
                self._write(names, pool, present, nodes)
            except http_errors.Refused:
                # Another agent may just have added or deleted one of them.
                before, nodes = nodes, self._read_nodes()
                if nodes.changes_for_new_members(
                    addresses
                ) == before.changes_for_new_members(addresses):
                    raise
                self._write(names, pool, present, nodes)
            unused = objects.addresses(present.values()) - addresses
            self._delete_nodes(nodes.deletable(unused))
        except http_errors.RemoteError:
            self._are_nodes_clean = False
            raise

    def _write(
        self,
        names: objects.Names,
        pool: model.Pool | None,
        present: objects.Objects,
        nodes: f5_nodes.Nodes,
    ) -> None:
        wanted = objects.render(pool, names, nodes) if pool else {}
        added = objects.addresses(wanted[p] for p in wanted.keys() - present)
        if changes := objects.changes(present, wanted):
            self._transact([*nodes.changes_for_new_members(added), *changes])

    def _transact(self, changes: Sequence[client.Change]) -> None:
        try:
            self._api.transact(changes)
        finally:
            self._is_saved = False

    def _share_nodes(self, addresses: Iterable[str]) -> f5_nodes.Nodes:
        """Move these addresses' nodes to Common, and return all nodes.

        A node in our partition keeps its address from every other agent.
        """
        nodes = self._read_nodes()
        unshared = nodes.unshared(addresses)
        if not unshared:
            return nodes
        members = self._members_by_address()
        # One at a time, so that a pool's other members serve meanwhile.
        for node in unshared:
            try:
                self._transact(
                    nodes.move_to_common(node, members[node.address])
                )
            except http_errors.Refused as error:
                LOG.warning('Cannot move %s to Common: %s', node.path, error)
        return self._read_nodes()

    def _clean_up_nodes(self) -> None:
        """Delete the unused nodes that a crash or a failure has left."""
        if self._are_nodes_clean:
            return
        self._are_nodes_clean = True
        try:
            nodes = self._read_nodes()
            unused = (
                nodes.owned_addresses() - self._members_by_address().keys()
            )
            self._delete_nodes(nodes.deletable(unused))
        except http_errors.RemoteError as error:
            self._are_nodes_clean = False
            # A pool that was deleted meanwhile is no failure of the device.
            if not isinstance(error, http_errors.Refused):
                raise

    def _delete_nodes(self, nodes: Iterable[f5_nodes.Node]) -> None:
        for node in nodes:
            # It is refused while any pool, of any agent, has a member there.
            with contextlib.suppress(http_errors.Refused):
                self._api.call('DELETE', node.path)
                self._is_saved = False

    def _read_nodes(self) -> f5_nodes.Nodes:
        items = self._api.items(f5_nodes.COLLECTION)
        return f5_nodes.Nodes(self._partition, items)

    def pool_ids(self) -> list[str]:
        """Return the ids of the partition's pools, and change nothing."""
        names = (
            p['name'] for p in self._api.items('ltm/pool', self._partition)
        )
        return [
            pool_id
            for name in names
            if (pool_id := name.removeprefix(objects.POOL_PREFIX)) != name
            and not lbaas_fields.problem(pool_id, 'id')
        ]

    def _members_by_address(self) -> dict[str, objects.Objects]:
        found: dict[str, objects.Objects] = collections.defaultdict(dict)
        for pool_id in self.pool_ids():
            names = objects.Names(self._partition, pool_id)
            for path, member in self._members(names).items():
                found[member['address']][path] = member
        return found

    def _members(self, names: objects.Names) -> objects.Objects:
        """Return a pool's members, by path.

        They are read as a list, because a GET of a missing member can answer
        200.
        """
        return {
            names.member(member['partition'], member['name']): member
            for member in self._api.items(names.members)
        }

    def _read(self, names: objects.Names) -> objects.Objects:
        found: dict[str, client.Item | None] = {}
        if pool := self._api.find(names.pool):
            for path in names.monitors_in(pool.get('monitor', '')):
                found[path] = self._api.find(path)
            found[names.pool] = pool
            found.update(self._members(names))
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
                for member in self._members(names).values()
                if member.get('state') == 'down'
            ]
        except (http_errors.Refused, LookupError, StopIteration, ValueError):
            # One pool's trouble, such as its deletion, is not the device's.
            return driver.Observation()
        counters = model.Counters(bits_in // 8, bits_out // 8, total, active)
        return model.observation(counters, failing)

    def _save(self) -> None:
        """Save the device's configuration, if it has changed.

        Saving is slow, so one save covers all the changes before it.
        """
        if not self._is_saved:
            self._is_saved = True
            try:
                self._api.call('POST', 'sys/config', {'command': 'save'})
            except http_errors.RemoteError:
                self._is_saved = False
                raise
