# SPDX-License-Identifier: Apache-2.0
"""``neutron-loadbalancer-agent``."""

from midonet_ext.agent.service import agent
from midonet_ext.services.loadbalancer import kind


class LoadBalancerAgent(agent.ServiceAgent):
    """The service agent that runs pools, through its load balancer drivers."""

    kind = kind.KIND
    driver_namespace = 'midonet_ext.loadbalancer.drivers'
    default_drivers = ['haproxy']

    def configurations(self) -> dict[str, object]:
        """Add the keys of Neutron's original agent, which clients expect."""
        report = super().configurations()
        first = self.drivers.proxies[0].plugin
        return {
            **report,
            'device_driver': f'{first.__module__}.{first.__name__}',
            'devices': report['instances'],
            'interface_driver': self.conf.interface_driver,
        }
