# SPDX-License-Identifier: Apache-2.0
"""Takes the manual's pictures of Horizon, in a sandbox of two nodes.

Run it as root, with ``python -m midonet_ext.tests.pictures``.
"""

import pathlib
import tempfile

from midonet_ext.tests import balancers
from midonet_ext.tests import clouds
from midonet_ext.tests import manual
from midonet_ext.tests import support
from midonet_ext.tests.fullstack import browsers
from midonet_ext.tests.fullstack import drains
from midonet_ext.tests.fullstack.dashboard import steps

FOLDER = manual.ROOT / 'doc/source/operate'
SANDBOX = {'midonet': {'poll_interval': '0.5'}, 'nodes': 2, 'dashboard': True}


def take(api, browser, folder):
    def save(name):
        browser.wait_for_header()
        assert browser.driver.save_screenshot(folder / f'horizon-{name}.png')

    _hosts(api.cloud, browser, save)
    _nodes(api, browser, save)


def _hosts(cloud, browser, save):
    numbers = 1, 2, 9, 10, 11, 12
    ids = cloud.add_hosts(
        *(
            {'name': f'compute-{n}', 'addresses': [f'192.0.2.{n}']}
            for n in numbers
        )
    )
    for host, number in zip(ids[:3], numbers, strict=False):
        cloud.admit(host, f'192.0.2.{number}')
        cloud.wait_for(host)
        cloud.call(
            'PUT', f'/agents/{host}', {'agent': {'description': 'Rack 4'}}
        )
    for host in ids[1], ids[5]:
        cloud.midonet.update_host(host, alive=False)
    support.eventually(lambda: len(cloud.hosts(state='down')) == 2)

    browser.open(steps.HOSTS)
    save('panel')
    browser.open(f'{steps.HOSTS}{ids[1]}/')
    save('host')
    browser.open(f'{steps.HOSTS}onboard/')
    browser.fill('#id_cidr', '192.0.2.0/24')
    browser.follow('#preview')
    save('onboard')
    steps.stop_cluster(cloud)
    browser.open(steps.AGENTS)
    browser.rows('network_agents')
    save('agents')
    cloud.sandbox.start('midonet')
    support.eventually(lambda: not cloud.hosts()[0]['stale'])


def _nodes(api, browser, save):
    nodes = drains.Nodes(api.cloud)
    with nodes.only('node1'):
        network, (subnet,) = api.network('10.0.0.0/24', dhcp=True, name='web')
        api.attach(api.create('/routers', name='edge')['id'], subnet)
        api.pool(subnet, name='shop')
        support.eventually(lambda: nodes.dhcp_ports(network))
    browser.open(steps.NODES)
    browser.follow('#network_nodes tbody a')
    save('node')
    browser.click('[id$=action_start_drain]')
    browser.follow(steps.SUBMIT)
    support.eventually(
        lambda: browser.texts('#drain_status') == ['Drained'], 300
    )
    save('drain')


def main():
    with (
        tempfile.TemporaryDirectory() as folder,
        clouds.running(pathlib.Path(folder, 'cloud'), **SANDBOX) as cloud,
        browsers.logged_in(cloud, folder) as browser,
    ):
        take(balancers.Api(cloud), browser, FOLDER)


if __name__ == '__main__':
    main()
