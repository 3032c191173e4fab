# SPDX-License-Identifier: Apache-2.0
"""The agents' console scripts, which import an agent only to run it."""

import importlib
import types


def l3() -> None:
    _run_l3('L3Agent')


def l3_with_vpn() -> None:
    _run_l3('VpnL3Agent')


def loadbalancer() -> None:
    module = _import('midonet_ext.services.loadbalancer.node.agent')
    module.LoadBalancerAgent.main()


def _run_l3(name: str) -> None:
    manager = f'midonet_ext.agent.l3.agent.{name}'
    _import('midonet_ext.agent.l3.service').main(manager)


def _import(name: str) -> types.ModuleType:
    # This module picks oslo.service's backend, so it must be imported before
    # the rest of Neutron.
    importlib.import_module('neutron.cmd.agents')
    return importlib.import_module(name)
