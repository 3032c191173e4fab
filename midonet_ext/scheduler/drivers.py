# SPDX-License-Identifier: Apache-2.0
"""Scheduler drivers. They rank the devices that fit, in SQL."""

import abc
from typing import Any, NamedTuple

import sqlalchemy as sa

NAMESPACE = 'midonet_ext.scheduler_drivers'

Order = list[sa.ColumnElement[Any]]


class Candidate(NamedTuple):
    """The columns of a device that has room."""

    used: Any
    capacity: Any
    # As its driver measures it, such as in open connections.
    load: Any


class SchedulerDriver(abc.ABC):
    @abc.abstractmethod
    def order(self, device: Candidate) -> Order:
        """Return ORDER BY terms, the best first. Chance breaks ties."""


class Chance(SchedulerDriver):
    def order(self, device: Candidate) -> Order:
        return []


class LeastLoaded(SchedulerDriver):
    def order(self, device: Candidate) -> Order:
        return [device.used, device.load]


class CapacityAware(SchedulerDriver):
    def order(self, device: Candidate) -> Order:
        share = device.used * sa.literal_column('1e0') / device.capacity
        return [share, device.load, device.capacity.desc()]
