# SPDX-License-Identifier: Apache-2.0
"""Load a router's table, and keep track of what its kernel holds."""

from collections.abc import Callable, Sequence

from midonet_ext.privileged import nftables
from midonet_ext.services.firewall.node import compiler
from midonet_ext.services.firewall.node import table
from midonet_ext.services.firewall.node import tokens


class TableLoader:
    """Loads what has changed into one namespace. Call it from one thread."""

    def __init__(self, namespace: str) -> None:
        self._namespace = namespace
        self._loaded = table.Table({}, {})
        self._tokens = tokens.Tokens()
        # The nftables generation after the last load, or None if what the
        # kernel holds is not known.
        self.generation: int | None = None

    def load(
        self, guards: Sequence[compiler.Guard], replace: bool = False
    ) -> str | None:
        """Put the guards in force, and return any error.

        With ``replace``, the old table is deleted first. That repairs any
        damage, but is safe only while the ports are closed.
        """
        namespace = self._namespace
        known, self.generation = self.generation, None
        is_intact = (
            known is not None
            and not replace
            and known == nftables.generations([namespace]).get(namespace)
        )
        if not is_intact:
            # Another table may have put its own tokens into the marks.
            self.withdraw_tokens()
        assigned = self._tokens.assign([g.policy.digest for g in guards])
        wanted = compiler.compile_router(guards, assigned)
        if is_intact and wanted == self._loaded:
            self.generation = known
            return None
        if is_intact:
            script = table.transaction(self._loaded, wanted)
        elif not guards:
            script = table.REMOVAL
        elif replace:
            script = table.REMOVAL
            script += table.transaction(table.Table({}, {}), wanted)
        else:
            chains, sets = nftables.list_names(namespace, table.NAME)
            found = table.Table(dict.fromkeys(chains), dict.fromkeys(sets))
            script = table.transaction(found, wanted)
        failure, generation = nftables.load(namespace, script)
        self._loaded = wanted
        # A part of the table is enough only if nobody else came in between.
        if not is_intact or (generation and generation - 1 == known):
            self.generation = generation
        return failure

    def withdraw_tokens(self) -> None:
        """Trust no connection's mark, from the next load until a sweep."""
        self._tokens = tokens.Tokens()

    def begin_sweep(self) -> Callable[[], None] | None:
        """Return None, or a function to call once the marks are cleared."""
        pool, retired = self._tokens, self._tokens.to_sweep()
        if not retired or self.generation is None:
            return None
        # If the tokens are withdrawn meanwhile, this pool is no longer used.
        return lambda: pool.free(retired)
