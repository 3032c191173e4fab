# SPDX-License-Identifier: Apache-2.0
"""An L3 agent extension that logs what happens to its node's routers."""

from neutron.agent.linux import ip_lib
from oslo_log import log as logging

from midonet_ext.agent import extension
from midonet_ext.agent.l3.extension import L3AgentExtension
from midonet_ext.services.firewall.objects import FirewallGroupRevision

LOG = logging.getLogger(__name__)


class RouterLog(L3AgentExtension):
    def initialize(self, connection, driver_type):
        self.routers = set()

    def add_router(self, context, data):
        self.routers.add(data['id'])
        self.update_router(context, data)

    def update_router(self, context, data):
        if router := self.agent_api.get_router_info(data['id']):
            devices = ip_lib.IPWrapper(router.ns_name).get_devices()
            names = sorted(device.name for device in devices)
            LOG.info('Router %s has the devices %s', data['id'], names)

    def delete_router(self, context, data):
        self.routers.discard(data['id'])

    @extension.handles(FirewallGroupRevision)
    def on_firewall_change(self, context, group, event_type):
        if self.routers.intersection(group.router_ids):
            LOG.info('Group %s is at revision %d', group.id, group.revision)

    @extension.periodic(5)
    def count(self, context):
        LOG.info('Routers on this node: %d', len(self.routers))

    def stop(self):
        LOG.info('The router log ends here')
