# SPDX-License-Identifier: Apache-2.0
"""Serve an agent's request to bind a port, while the pool moves away.

Run it with a server's config file, a pool's id, the old host, the new host
and the new agent's id. It prints what each host is told.
"""

from concurrent import futures
import json
import sys

from neutron import manager
from neutron.common import config
from neutron_lib import context
from neutron_lib.callbacks import events
from neutron_lib.callbacks import registry
from neutron_lib.callbacks import resources
from neutron_lib.plugins import directory

from midonet_ext.extensions import _loadbalancer as definition
from midonet_ext.services.loadbalancer.server import port_binding


def main(config_file, pool_id, old_host, new_host, new_agent_id):
    config.register_common_config_options()
    config.init(['--config-file', config_file])
    manager.init()
    service = directory.get_plugin(definition.PLUGIN_TYPE).service
    endpoint, answers = port_binding.PortBindingEndpoint(), {}

    def bind(host):
        answers[host] = endpoint.bind_vip_port(
            context.get_admin_context(), host=host, pool_id=pool_id
        )

    def move():
        with service.editing(context.get_admin_context()) as edit:
            edit.move(edit.advance(pool_id), new_agent_id)
        bind(new_host)

    def overtake(*event, payload):
        registry.unsubscribe(overtake, resources.PORT, events.BEFORE_UPDATE)
        with futures.ThreadPoolExecutor(1) as other_thread:
            other_thread.submit(move).result()

    registry.subscribe(overtake, resources.PORT, events.BEFORE_UPDATE)
    bind(old_host)
    print(json.dumps(answers))


if __name__ == '__main__':
    main(*sys.argv[1:])
