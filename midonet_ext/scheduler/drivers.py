# SPDX-License-Identifier: Apache-2.0
"""Scheduler drivers. They rank the devices that fit, in SQL."""

import abc
from typing import Any, NamedTuple

import sqlalchemy as sa

NAMESPACE = 'midonet_ext.scheduler_drivers'

# ORDER BY terms, the most important first.
Order = list[sa.SQLColumnExpression[Any]]


class Candidate(NamedTuple):
    """The SQL expressions by which a driver can rank a device."""

    # How many resources the device hosts, and how many it may host.
    used: sa.SQLColumnExpression[int]
    capacity: sa.SQLColumnExpression[int]
    # As the device's driver measures it, such as in open connections.
    load: sa.SQLColumnExpression[int]


class SchedulerDriver(abc.ABC):
    """Decides which of the devices that fit a resource is the best."""

    @abc.abstractmethod
    def order(self, device: Candidate) -> Order:
        """Return ORDER BY terms, best device first. Ties break at random."""


class Chance(SchedulerDriver):
    """Picks a device at random."""

    def order(self, device: Candidate) -> Order:
        return []


class LeastLoaded(SchedulerDriver):
    """Prefers the device with the fewest resources, then the lowest load."""

    def order(self, device: Candidate) -> Order:
        return [device.used, device.load]


class CapacityAware(SchedulerDriver):
    """Prefers the device that uses the smallest share of its capacity."""

    def order(self, device: Candidate) -> Order:
        share = device.used * sa.literal_column('1e0') / device.capacity
        return [share, device.load, device.capacity.desc()]
