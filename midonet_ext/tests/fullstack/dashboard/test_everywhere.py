# SPDX-License-Identifier: Apache-2.0
"""What holds for every page of both panels."""

import re

import pytest

from midonet_ext.sandbox.components import keystone
from midonet_ext.tests import manual
from midonet_ext.tests import pictures
from midonet_ext.tests.fullstack import browsers
from midonet_ext.tests.fullstack.dashboard import steps
from midonet_ext.tests.fullstack.dashboard.steps import HOSTS
from midonet_ext.tests.fullstack.dashboard.steps import NODES
from midonet_ext.tests.fullstack.drains import L3

_REQUEST = """
const [path, method, body, done] = arguments;
const token = document.cookie.match(/csrftoken=([^;]+)/)[1];
fetch(path, {method, headers: {'X-CSRFToken': token},
             body: method == 'POST' ? new URLSearchParams(body) : null})
    .then((response) => done(response.status));
"""


def every_page(cloud):
    (host,) = cloud.add_hosts({'addresses': ['192.0.2.1']})
    (agent,) = cloud.agents(host='node1', agent_type=L3)
    node = f'{NODES}{agent["id"]}/'
    return host, [
        *(HOSTS, f'{HOSTS}onboard/', f'{HOSTS}{host}/'),
        *(f'{HOSTS}{host}/{x}/' for x in ('admit', 'describe', 'hand_over')),
        *(NODES, node, f'{node}drain/'),
        *(f'{node}drain/{x}/' for x in ('start', 'end')),
    ]


def test_a_member_is_refused(cloud, browser, tmp_path):
    with keystone.connect(keystone.credentials(cloud.layout)) as admin:
        project = admin.identity.create_project(name='shop')
        user = admin.identity.create_user(
            name='member',
            password=cloud.layout.password,
            default_project_id=project.id,
        )
        role = admin.identity.find_role('member')
        admin.identity.assign_project_role_to_user(project, user, role)
    host, pages = every_page(cloud)
    steps.stop_cluster(cloud)
    form = {'ip_address': '192.0.2.1', 'description': 'Mine'}

    def statuses(who, method):
        send = who.driver.execute_async_script
        return {send(_REQUEST, page, method, form) for page in pages}

    browser.open(HOSTS)
    assert statuses(browser, 'GET') == {200}
    with browsers.logged_in(cloud, tmp_path, 'member') as member:
        member.wait_for_header()
        assert 'MidoNet' not in member.text('body')
        assert statuses(member, 'GET') == statuses(member, 'POST') == {403}
    assert cloud.memberships() == []
    assert cloud.agent(host)['description'] is None
    assert cloud.call('GET', '/agent_drains') == {'agent_drains': []}


@pytest.mark.long
def test_without_neutron_each_page_says_so(cloud, browser):
    _, pages = every_page(cloud)
    browser.open(pages[-3])
    cloud.sandbox.stop('neutron-api')
    try:
        assert 'could not be updated' in browser.text('#progress_failed')
        for page in pages:
            browser.open(page)
            assert 'Neutron does not answer' in browser.text('.alert'), page
    finally:
        cloud.sandbox.start('neutron-api')


@pytest.mark.long
def test_a_command_renews_every_picture(cloud, browser, api, nodes, tmp_path):
    pictures.take(api, browser, tmp_path)
    pages = (manual.ROOT / 'doc/source').rglob('*.rst')
    shown = re.findall(
        r'image:: (\S+)', ''.join(page.read_text() for page in pages)
    )
    assert {path.name for path in tmp_path.iterdir()} == set(shown)
