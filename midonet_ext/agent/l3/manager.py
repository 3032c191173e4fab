# SPDX-License-Identifier: Apache-2.0
"""Tell the L3 agent's extensions what happens to its routers."""

from collections.abc import Collection, Iterable, Mapping

from neutron.agent.l3 import l3_agent_extensions_manager as stock
from neutron.agent.l3 import router_info
from neutron_lib import context as n_context
from neutron_lib.agent import l3_extension
from oslo_config import cfg

from midonet_ext.agent import manager
from midonet_ext.agent.l3 import extension
from midonet_ext.common import plugins
from midonet_ext.conf import agent as agent_conf
from midonet_ext.conf import types

_PREPARE = 'prepare_router'
_ADD = 'add_router'
_UPDATE = 'update_router'
_DELETE = 'delete_router'
_HA_STATE = 'ha_state_change'
_REPLACED_BY_DELETE = {_PREPARE, _ADD, _UPDATE, _HA_STATE}


class L3AgentExtensionManager(manager.AgentExtensionManager):
    """Calls the router hooks of the L3 agent's extensions.

    It replaces Neutron's manager, and loads the same entry points. A method
    waits for each extension for at most ``extension_timeout``. A hook that
    raises is retried in the background.
    """

    def __init__(
        self, conf: cfg.ConfigOpts, always_loaded: Iterable[str] = ()
    ) -> None:
        conf.register_opts(agent_conf.OPTS)
        stock.register_opts(conf)
        stock_names = types.Names()(','.join(conf.agent.extensions))
        agent_conf.warn_of_ignored_lines(
            conf, agent_conf.OPTS, extensions=['agent']
        )
        _refuse_two_firewalls(
            {
                'extension_drivers': conf.extension_drivers,
                '[agent] extensions': stock_names,
            }
        )
        super().__init__(
            stock.L3_AGENT_EXT_MANAGER_NAMESPACE,
            l3_extension.L3AgentExtension,
            [*conf.extension_drivers, *stock_names, *always_loaded],
            conf.extension_timeout,
        )
        # Neutron's own extensions have no prepare_router.
        self._preparers = [
            proxy
            for proxy in self.proxies
            if issubclass(proxy.plugin, extension.L3AgentExtension)
        ]

    def prepare_router(
        self, context: n_context.Context, router: router_info.RouterInfo
    ) -> list[str]:
        """Return the extensions that the router must still wait for."""
        unready = []
        for proxy in self._preparers:
            call = proxy.make_call(
                _PREPARE, context, router, replaces={_PREPARE}
            )
            succeeded = proxy.runner.run(_router_key(router.router_id), call)
            if getattr(proxy.plugin, 'fails_closed', False) and not succeeded:
                unready.append(proxy.name)
        return unready

    def add_router(
        self, context: n_context.Context, data: extension.Router
    ) -> None:
        self._call_all(_ADD, data['id'], context, data, {_ADD, _UPDATE})

    def update_router(
        self, context: n_context.Context, data: extension.Router
    ) -> None:
        self._call_all(_UPDATE, data['id'], context, data, {_UPDATE})

    def delete_router(
        self, context: n_context.Context, data: extension.Router
    ) -> None:
        self._call_all(_DELETE, data['id'], context, data, _REPLACED_BY_DELETE)

    def abandon_router(
        self, context: n_context.Context, router_id: str
    ) -> None:
        """Announce the removal of a router that was only ever prepared."""
        data = {'id': router_id}
        for proxy in self._preparers:
            call = proxy.make_call(
                _DELETE, context, data, replaces=_REPLACED_BY_DELETE
            )
            proxy.runner.run(_router_key(router_id), call)

    def ha_state_change(
        self, context: n_context.Context, data: extension.HaStateChange
    ) -> None:
        self._call_all(
            _HA_STATE, data['router_id'], context, data, {_HA_STATE}
        )

    def _call_all(
        self,
        method: str,
        router_id: str,
        context: n_context.Context,
        data: extension.Router | extension.HaStateChange,
        replaces: set[str],
    ) -> None:
        for proxy in self.proxies:
            call = proxy.make_call(
                method,
                context,
                data,
                replaces=replaces,
                persistent=method != _DELETE,
            )
            proxy.runner.run(_router_key(router_id), call)


def _refuse_two_firewalls(options: Mapping[str, Collection[str]]) -> None:
    """Our firewall removes the rules of fwaas_v2, which would restore them."""
    listed_in = {n: option for option, names in options.items() for n in names}
    if {'firewall', 'fwaas_v2'} <= listed_in.keys():
        raise plugins.CannotLoad(
            'firewall and fwaas_v2 cannot run together; remove fwaas_v2 from '
            + listed_in['fwaas_v2']
        )


def _router_key(router_id: str) -> str:
    return f'router {router_id}'
