# SPDX-License-Identifier: Apache-2.0
"""``neutron-loadbalancer-agent``."""

from typing import Any

from midonet_ext.agent.service import agent
from midonet_ext.services.loadbalancer import kind


class LoadBalancerAgent(agent.ServiceAgent):
    kind = kind.KIND
    driver_namespace = 'midonet_ext.loadbalancer.drivers'
    default_drivers = ['haproxy']

    def configurations(self) -> dict[str, Any]:
        """Add what the first such agent reported, as clients expect it."""
        report = super().configurations()
        first = self.drivers.proxies[0].plugin
        return {
            **report,
            'device_driver': f'{first.__module__}.{first.__name__}',
            'devices': report['instances'],
            'interface_driver': self.conf.interface_driver,
        }
