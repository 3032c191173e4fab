# SPDX-License-Identifier: Apache-2.0
"""Run tests of tempest, OpenStack's own suite, against a sandbox."""

import subprocess
import sys

from midonet_ext.sandbox.components import keystone


def run(cloud, tests, ipv6=True, public_network=''):
    """Return the runner's report, which must show no failure."""
    layout = cloud.layout
    admin = keystone.credentials(layout)
    aliases = [
        e['alias'] for e in cloud.call('GET', '/extensions')['extensions']
    ]
    layout.write_ini(
        'tempest/tempest.conf',
        {
            'DEFAULT': {'log_file': layout.path('tempest/tempest.log')},
            'auth': {
                'admin_username': admin['username'],
                'admin_password': admin['password'],
                'admin_project_name': admin['project_name'],
                'admin_domain_name': 'Default',
                'create_isolated_networks': False,
            },
            'identity': {
                'uri_v3': layout.keystone_url,
                'region': keystone.REGION,
            },
            'network': {'public_network_id': public_network},
            'network-feature-enabled': {
                'api_extensions': ','.join(aliases),
                'ipv6': ipv6,
            },
            'neutron_plugin_options': {'agent_availability_zone': 'nova'},
            'oslo_concurrency': {'lock_path': layout.path('tempest')},
            'service_available': {
                'neutron': True,
                **dict.fromkeys(['nova', 'glance', 'cinder', 'swift'], False),
            },
        },
    )
    result = subprocess.run(
        [sys.executable, '-m', 'unittest', '-v', *tests],
        cwd=layout.path('tempest'),
        env={
            **cloud.sandbox.environment(),
            'TEMPEST_CONFIG_DIR': layout.path('tempest'),
        },
        capture_output=True,
        text=True,
        timeout=550,
    )
    assert result.returncode == 0, result.stderr[-20_000:]
    return result.stderr
