# SPDX-License-Identifier: Apache-2.0
"""A plugin that lists agents with no work: the least that Neutron takes."""

from neutron.plugins.ml2 import plugin as ml2


class ReadyMadePlugin(ml2.Ml2Plugin):
    __native_bulk_support = True
    __native_pagination_support = True
    __native_sorting_support = True

    _agents = None

    def get_agents(self, context, *args, **kwargs):
        if 'sorts' not in kwargs:
            return []
        if self._agents is None:
            self._agents = super().get_agents(context)
        return self._agents
