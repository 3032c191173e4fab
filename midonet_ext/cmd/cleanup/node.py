# SPDX-License-Identifier: Apache-2.0
"""Find what the package's agents have left on this node."""

import os
import re
import sys

from neutron.agent.linux import ip_lib
from neutron.conf.agent import common as agent_config
from neutron.conf.plugins.ml2.drivers import ovs_conf
from oslo_config import cfg
import psutil

from midonet_ext.cmd.cleanup import bigip
from midonet_ext.cmd.cleanup import firewall
from midonet_ext.cmd.cleanup import haproxy
from midonet_ext.cmd.cleanup import moves
from midonet_ext.cmd.cleanup import plan as plans
from midonet_ext.services.loadbalancer import kind

_AGENTS = 'neutron-l3-agent-midonet', 'neutron-l3-agent-vpn', kind.KIND.binary
# An agent's command line, or the title that Neutron gives its process.
_AGENT_COMMAND = re.compile(
    rf'(?:\S*python[\d.]* (?:-\S+ )*)?(?:\S*/)?({"|".join(_AGENTS)})(?:[: ]|$)'
)


def set_up(conf: cfg.ConfigOpts) -> None:
    """Get ready to use privsep and the interface driver, as an agent does."""
    agent_config.register_interface_driver_opts_helper(conf)
    agent_config.register_interface_opts(conf)
    agent_config.register_root_helper(conf)
    ovs_conf.register_ovs_opts(conf)
    agent_config.setup_privsep()
    # Without a log file, privsep's daemons would log into our own output.
    output = sys.stdout.fileno()
    sys.stdout = os.fdopen(os.dup(output), 'w')
    with open(os.devnull, 'w') as nowhere:
        os.dup2(nowhere.fileno(), output)


def find(conf: cfg.ConfigOpts, may_open_routers: bool) -> plans.Plan:
    plan = plans.Plan()
    for name, pid in running_agents().items():
        plan.obstacles.append(
            f'stop {name} (process {pid}), which would put things back'
        )
    with plans.attempting('list the network namespaces through root_helper'):
        namespaces = sorted(ip_lib.list_network_namespaces())
    haproxy.add_leftovers(plan, conf, namespaces)
    bigip.add_leftovers(plan, conf)
    if plan.leftovers:
        plan.notes.append('Removing a load balancer ends its traffic.')
    firewall.add_leftovers(plan, namespaces, may_open_routers)
    moves.add_leftovers(plan)
    return plan


def running_agents() -> dict[str, int]:
    """Return the first process id of each of our agents, by its command."""
    found: dict[str, int] = {}
    for process in psutil.process_iter(['cmdline']):
        command = ' '.join(process.info['cmdline'] or ())
        if match := _AGENT_COMMAND.match(command):
            found.setdefault(match[1], process.pid)
    return found
