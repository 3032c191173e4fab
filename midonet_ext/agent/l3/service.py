# SPDX-License-Identifier: Apache-2.0
"""Run the L3 agent as a process."""

import sys

from neutron import service as neutron_service
from neutron.agent import l3_agent
from neutron.common import config as common_config
from neutron.conf.agent import common as agent_config
from neutron_lib import constants
from neutron_lib.agent import topics
from oslo_config import cfg
from oslo_service import service


class L3Service(neutron_service.Service):
    """Neutron's service, except that it stops the extensions first.

    Neutron's closes the RPC connection before it tells the agent to stop.
    That waits for the listener's poll of RabbitMQ, which lasts up to 5
    seconds, and without end for a broker that does not answer.
    """

    def stop(self) -> None:
        self.manager.stop_extensions()
        super().stop()


def main(manager: str) -> None:
    """Start as Neutron's ``l3_agent.main`` does, which takes no service."""
    conf = cfg.CONF
    l3_agent.register_opts(conf)
    common_config.init(sys.argv[1:])
    agent_config.setup_logging()
    common_config.setup_gmr()
    agent_config.setup_privsep()
    agent = L3Service.create(
        binary=constants.AGENT_PROCESS_L3,
        topic=topics.L3_AGENT,
        report_interval=conf.AGENT.report_interval,
        manager=manager,
    )
    service.launch(conf, agent, restart_method='mutate').wait()
