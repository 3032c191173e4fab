# SPDX-License-Identifier: Apache-2.0
"""``neutron-l3-agent-midonet``."""

import importlib


def main() -> None:
    # It picks oslo.service's backend, and so comes before all of Neutron.
    importlib.import_module('neutron.cmd.agents')
    l3_agent = importlib.import_module('neutron.agent.l3_agent')
    l3_agent.main(manager='midonet_ext.agent.l3.agent.L3Agent')
