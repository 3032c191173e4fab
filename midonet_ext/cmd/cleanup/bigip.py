# SPDX-License-Identifier: Apache-2.0
"""Find this agent's pools and nodes on its BIG-IP devices."""

from collections.abc import Collection
import functools
import urllib.parse

from oslo_config import cfg

from midonet_ext.cmd.cleanup import plan as plans
from midonet_ext.common import http
from midonet_ext.common import http_errors
from midonet_ext.conf import lbaas
from midonet_ext.services.loadbalancer.node.f5 import client
from midonet_ext.services.loadbalancer.node.f5 import device as f5_device
from midonet_ext.services.loadbalancer.node.f5 import driver
from midonet_ext.services.loadbalancer.node.f5 import nodes as f5_nodes
from midonet_ext.services.loadbalancer.node.f5 import objects


def add_leftovers(plan: plans.Plan, conf: cfg.ConfigOpts) -> None:
    conf.register_opts(lbaas.F5_OPTS, lbaas.F5_GROUP)
    if conf[lbaas.F5_GROUP].devices:
        for name, settings in driver.read_settings(conf).items():
            add_device(plan, name, settings.endpoint, settings.partition)


def add_device(
    plan: plans.Plan, name: str, endpoint: http.RestEndpoint, partition: str
) -> None:
    api = client.BigIp(endpoint)
    device = f5_device.BigIpDevice(endpoint, partition)
    with plans.attempting(f'read the BIG-IP {name}'):
        has_partition = bool(api.find(f'auth/partition/{partition}'))
        pool_ids = device.pool_ids() if has_partition else []
        nodes = _nodes_that_only_we_use(api, partition, pool_ids)
    plan.leftovers += [
        plans.Leftover(
            'BIG-IP pool',
            pool_id,
            functools.partial(device.converge, pool_id, None),
            f'on {name}, with its virtual server and monitors',
        )
        for pool_id in pool_ids
    ]
    plan.leftovers += [
        plans.Leftover(
            'BIG-IP node',
            f'/{node.partition}/{node.name}',
            functools.partial(_delete_node, api, node),
            f'on {name}',
        )
        for node in nodes
    ]
    plan.last_steps.append(functools.partial(_save, api, name))
    if has_partition:
        plan.notes.append(
            f'The partition {partition} stays on {name}, as it may hold '
            'objects of your own.'
        )


def _nodes_that_only_we_use(
    api: client.BigIp, partition: str, pool_ids: Collection[str]
) -> list[f5_nodes.Node]:
    """Return the nodes that an agent made, and that no other pool needs.

    Agents share nodes, so the last agent that used one removes it.
    """
    items = list(api.items(f5_nodes.COLLECTION))
    nodes = f5_nodes.Nodes(partition, items)
    made = nodes.deletable(i.get('address') or i['name'] for i in items)
    if not made:
        return []
    ours = {f'/{partition}/{objects.POOL_PREFIX}{i}' for i in pool_ids}
    needed = set()
    for pool in api.items('ltm/pool'):
        if pool['fullPath'] not in ours:
            name = urllib.parse.quote(pool['fullPath'].replace('/', '~'))
            members = api.items(f'ltm/pool/{name}/members')
            needed |= {member.get('address') for member in members}
    return [node for node in made if node.address not in needed]


def _delete_node(api: client.BigIp, node: f5_nodes.Node) -> None:
    # A node usually goes with its last pool.
    with http_errors.unless_absent():
        api.call('DELETE', node.path)


def _save(api: client.BigIp, name: str) -> None:
    """Save the configuration, or the device's next start would undo all."""
    with plans.attempting(f'save the configuration of {name}'):
        api.call('POST', 'sys/config', {'command': 'save'})
