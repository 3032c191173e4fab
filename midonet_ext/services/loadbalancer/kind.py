# SPDX-License-Identifier: Apache-2.0
"""The names that the load balancers' server half and node half share."""

from midonet_ext.common import service_protocol

KIND = service_protocol.Kind(
    resource='pool',
    agent_type='Loadbalancer agent',
    binary='neutron-loadbalancer-agent',
    agent_topic='lbaas_process_on_host_agent',
    server_topic='midonet-lbaas',
)
PORT_OWNER = 'neutron:LOADBALANCER'
# This driver plugs its VIPs' ports into its own host.
PLUGGING_DRIVER = 'haproxy'
