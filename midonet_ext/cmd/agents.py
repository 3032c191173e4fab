# SPDX-License-Identifier: Apache-2.0
"""The agents' commands."""

import importlib
from typing import Any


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


def _import(name: str) -> Any:
    # It picks oslo.service's backend, and so comes before all of Neutron.
    importlib.import_module('neutron.cmd.agents')
    return importlib.import_module(name)
