# SPDX-License-Identifier: Apache-2.0
"""The steps of the manual's removal page that are no commands."""

import re

from midonet_ext.sandbox.components import neutron


def switch_options_to_stock(cloud):
    path = cloud.layout.path(neutron.CONFIG)
    with open(path) as file:
        text = file.read()
    for option, value in {
        'core_plugin': 'ml2',
        'service_plugins': 'router',
        'network_scheduler_driver': (
            'neutron.scheduler.dhcp_agent_scheduler.WeightScheduler'
        ),
    }.items():
        text, count = re.subn(
            f'^{option} *=.*', f'{option} = {value}', text, flags=re.MULTILINE
        )
        assert count == 1, option
    text = re.sub(r'(?m)^service_provider *=.*midonet_ext.*\n', '', text)
    text = text.replace('openvswitch,midonet', 'openvswitch')
    text = text.replace('midonet,uplink,', '')
    with open(path, 'w') as file:
        file.write(text)
