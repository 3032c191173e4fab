# SPDX-License-Identifier: Apache-2.0
"""Load the entry points that an option names."""

from collections.abc import Iterable
from importlib import metadata
from typing import Any, NoReturn

from stevedore import named

from midonet_ext.common import text


class CannotLoad(Exception):
    """An option names an entry point that is unknown or cannot be used."""


class StrictManager(named.NamedExtensionManager[Any]):
    """Loads classes in the order given. A bad name raises CannotLoad."""

    def __init__(self, namespace: str, names: Iterable[str]) -> None:
        super().__init__(
            namespace,
            list(dict.fromkeys(names)),
            name_order=True,
            on_load_failure_callback=_refuse_broken,
            on_missing_entrypoints_callback=self._refuse_unknown,
        )

    def _refuse_unknown(self, names: Iterable[str]) -> NoReturn:
        known = sorted(self.entry_points_names())
        raise CannotLoad(
            f'unknown name {", ".join(sorted(names))}; '
            f'the known ones are {", ".join(known)}'
        )


def _refuse_broken(
    manager: object, entry_point: metadata.EntryPoint, error: BaseException
) -> NoReturn:
    cause = text.one_line(f'{type(error).__name__}: {error}', 200)
    raise CannotLoad(f'cannot load {entry_point.name}: {cause}')
