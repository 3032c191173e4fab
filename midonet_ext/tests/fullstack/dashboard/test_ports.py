# SPDX-License-Identifier: Apache-2.0
"""A host's ports, in the panel MidoNet Hosts."""

import pytest

from midonet_ext.tests import overlays
from midonet_ext.tests.fullstack.dashboard import steps
from midonet_ext.tests.fullstack.dashboard import test_hosts
from midonet_ext.tests.fullstack.dashboard.steps import HOSTS


@pytest.fixture
def host(cloud, browser):
    """It has one port that is active, and one that is not wired."""
    api = overlays.Api(cloud)
    host = api.host('busy')
    network, _ = api.network(
        '10.0.0.0/24', **{'provider:network_type': 'midonet'}
    )
    up, down = (
        api.port(network, 'busy', name=n) for n in ('up', steps.MARKUP)
    )
    cloud.midonet.set_port_wired(up, True)
    api.wait_for_port(up)
    api.wait_for_object(down, status='ACTIVE')
    yield host['id']
    for port in up, down:
        api.delete('/ports', port)
    api.delete('/networks', network)
    api.delivered()


def test_a_hosts_page_says_why_a_port_is_down(browser, host):
    browser.open(f'{HOSTS}{host}/')
    rows = {row['Status']: row for row in browser.rows('ports')}
    assert (rows['Active']['Port'], rows['Active']['Why Down']) == ('up', '-')
    assert 'agent on busy has not wired tap' in rows['Down']['Why Down']
    assert rows['Down']['Latest Change'] == 'In force'
    steps.check_text_stays_text(browser)


def test_removing_a_host_with_bound_ports_warns_first(cloud, browser, host):
    warning = 'Removing busy cuts off its 2 bound ports.'
    browser.open(HOSTS)
    test_hosts.select(browser, host)
    browser.click('#midonet_hosts__action_remove')
    browser.follow(test_hosts.CONFIRM)
    assert warning in browser.text(steps.MESSAGES)

    browser.click(browser.row_action(host, 'remove_in_use'))
    assert warning in browser.text('.modal.in form')
    assert cloud.membership(host)['status'] == 'ACTIVE'
    browser.follow(steps.SUBMIT)
    assert 'Stored the removal of: busy' in browser.text(steps.MESSAGES)
    assert cloud.memberships() == []
