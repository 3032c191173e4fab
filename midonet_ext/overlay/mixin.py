# SPDX-License-Identifier: Apache-2.0
"""The core plugin's part of the overlay: the ``midonet-overlay`` API."""

from typing import Any

from neutron_lib import context as n_context
from neutron_lib.db import api as db_api
from oslo_config import cfg

from midonet_ext import constants
from midonet_ext.common import resources
from midonet_ext.db import causal
from midonet_ext.extensions import midonet_overlay
from midonet_ext.overlay import view


class OverlayMixin:
    """Adds ``/midonet_objects``, if the mechanism driver ``midonet`` is on.

    Use it with AgentMembershipMixin, before Ml2Plugin among the bases.
    """

    @property
    def supported_extension_aliases(self) -> list[str]:
        plugin: Any = super()
        aliases = list(plugin.supported_extension_aliases)
        if constants.MECHANISM_DRIVER in cfg.CONF.ml2.mechanism_drivers:
            aliases.append(midonet_overlay.Midonet_overlay.alias)
        return aliases

    @db_api.retry_if_session_inactive()
    def get_midonet_objects(
        self,
        context: n_context.Context,
        limit: int,
        marker: str | None = None,
        page_reverse: bool = False,
        **criteria: Any,
    ) -> list[resources.OverlayObject]:
        """Return a page of the objects that match a ``view.Search``.

        The route checks the policy.
        """
        search = view.Search(**criteria)
        with causal.reader(context) as connection:
            return view.page(connection, search, limit, marker, page_reverse)
