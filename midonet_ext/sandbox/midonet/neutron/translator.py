# SPDX-License-Identifier: Apache-2.0
"""What the translators of all kinds have in common."""

import abc
from typing import Generic, TypeVar

from midonet_ext.sandbox.midonet import storage
from midonet_ext.sandbox.midonet.neutron import models
from midonet_ext.sandbox.midonet.neutron.state import State

Model = TypeVar('Model', bound=models.Resource)


class Translator(abc.ABC, Generic[Model]):
    """Stores the documents of one kind, and builds their effect.

    A method may raise Failure at any point. The caller undoes its writes.
    """

    def __init__(self, state: State, table: storage.Table[Model]) -> None:
        self.state = state
        self.table = table

    def read(self, stored: Model) -> Model:
        return stored

    @abc.abstractmethod
    def create(self, new: Model) -> None:
        """Handle a POST."""

    @abc.abstractmethod
    def update(self, old: Model, new: Model) -> None:
        """Handle a PUT of an object that exists."""

    @abc.abstractmethod
    def delete(self, old: Model) -> None:
        """Handle a DELETE of an object that exists."""
