# SPDX-License-Identifier: Apache-2.0
"""The panel MidoNet Hosts."""

import re

import pytest

from midonet_ext.tests import support
from midonet_ext.tests.fullstack.dashboard import steps
from midonet_ext.tests.fullstack.dashboard.steps import HOSTS
from midonet_ext.tests.fullstack.dashboard.steps import MESSAGES
from midonet_ext.tests.fullstack.dashboard.steps import SUBMIT

NEXT, PREVIOUS = 'a[href^="?marker="]', 'a[href^="?prev_marker="]'
CONFIRM = '.modal.in .btn-danger'
PENDING = 'Pending: stored, not yet in force'
FETCH_AT_ONCE = """
const headers = url =>
    url.includes('row_update') ? {'X-Requested-With': 'XMLHttpRequest'} : {};
return Promise.all(arguments[0].map(url =>
    fetch(url, {headers: headers(url), cache: 'no-store'}).then(r => r.text())
));
"""


def host(name, *addresses, **more):
    return {'name': name, 'addresses': list(addresses), **more}


def rack(cloud, count):
    """Add compute-1 and so on, each with its number in its address."""
    return cloud.add_hosts(
        *(host(f'compute-{n}', f'192.0.2.{n}') for n in range(1, count + 1))
    )


def admit(cloud, ids):
    cloud.admit_all((i, f'192.0.2.{n}') for n, i in enumerate(ids, 1))
    for host_id in ids:
        cloud.wait_for(host_id)


def table(browser):
    return {row['Host']: row for row in browser.rows('midonet_hosts')}


def wait_for(browser, name, membership):
    """Wait without loading the page again."""
    support.eventually(
        lambda: table(browser)[name]['Membership'] == membership, 120
    )


def select(browser, *ids):
    for host_id in ids:
        browser.click(
            f'tr[data-object-id="{host_id}"] .themable-checkbox label'
        )


def search(browser, text='', **choices):
    browser.open(HOSTS)
    browser.fill('#id_search', text)
    for field, label in choices.items():
        browser.choose(f'#id_{field}', label)
    browser.follow('#host_filters [type=submit]')
    return list(table(browser))


def test_horizons_own_page_shows_live_and_dead_hosts(cloud, browser):
    _, old = cloud.add_hosts('gateway', {'name': 'gateway', 'alive': False})
    browser.open(steps.AGENTS)
    rows = browser.rows('network_agents')
    assert {
        r['Host']: r['State'] for r in rows if r['Type'] == 'Midonet agent'
    } == {'gateway': 'Up', f'gateway#{old[:8]}': 'Down'}
    assert 'L3 agent' in {row['Type'] for row in rows}
    browser.wait_for_header()
    assert browser.texts('#midonet_stale') == []


def test_an_outage_shows_on_every_page(cloud, browser):
    old, new, heir = rack(cloud, 3)
    admit(cloud, [old])
    steps.stop_cluster(cloud)
    since = re.compile(r'stale since \d{4}-\d\d-\d\d \d\d:\d\d:\d\d')
    browser.open(steps.AGENTS)
    assert since.search(browser.text('#midonet_stale'))
    for page in (
        '',
        'onboard/',
        f'{old}/',
        f'{old}/describe/',
        f'{old}/hand_over/',
    ):
        browser.open(HOSTS + page)
        assert since.search(browser.text('.midonet-stale')), page

    browser.open(HOSTS)
    assert table(browser)['compute-1']['State'] == 'Up (stale)'
    browser.click(browser.row_action(new, 'admit'))
    assert since.search(browser.text('.modal.in .midonet-stale'))
    browser.follow(SUBMIT)
    assert 'Stored the membership of: compute-2' in browser.text(MESSAGES)
    browser.click(browser.row_action(old, 'remove'))
    browser.follow(CONFIRM)
    assert 'Stored the removal of: compute-1' in browser.text(MESSAGES)
    assert 'Success' not in browser.text(MESSAGES)

    select(browser, heir)
    browser.follow('#midonet_hosts__action_admit_selected')
    assert 'stale' in browser.rows('plan')[0]['Reason']
    assert browser.texts('#admit') == []
    assert search(browser, membership='Not admitted') == ['compute-3']
    assert search(browser, '192.0.2.2') == ['compute-2']

    browser.open(f'{HOSTS}?search=compute')
    assert table(browser)['compute-2']['Membership'] == PENDING
    assert table(browser)['compute-1']['Membership'].startswith('Removing')
    cloud.sandbox.start('midonet')
    wait_for(browser, 'compute-2', 'Active')
    wait_for(browser, 'compute-1', 'Not admitted')
    assert cloud.entries() == [(new, '192.0.2.2')]
    # The dialogs of a row that has updated itself still lead back here.
    browser.click(browser.row_action(old, 'admit'))
    browser.follow(SUBMIT)
    assert browser.path == f'{HOSTS}?search=compute'


def test_a_rows_update_hides_nothing_from_another_request(cloud, browser):
    (host_id,) = rack(cloud, 1)
    browser.open(HOSTS)
    update = f'?action=row_update&table=midonet_hosts&obj_id={host_id}'
    browser.driver.set_script_timeout(120)
    replies = browser.script(FETCH_AT_ONCE, ['?', update] * 6)
    for page in replies[::2]:
        assert 'midonet_hosts__action_admit_selected' in page
        cells = re.findall('class="([^"]*multi_select_column[^"]*)"', page)
        assert cells
        assert not any('hidden' in each for each in cells)


@pytest.mark.long
def test_a_removal_acts_on_what_was_selected(cloud, browser):
    ids = rack(cloud, 20)
    admit(cloud, ids)
    browser.open(HOSTS)
    select(browser, ids[0], ids[1], ids[18], ids[19])
    cloud.add_hosts('a1', 'a2')
    cloud.remove(ids[1])

    assert (
        browser.text('#midonet_hosts__action_remove') == 'Remove Memberships'
    )
    browser.click('#midonet_hosts__action_remove')
    browser.follow(CONFIRM)
    told = browser.text(MESSAGES)
    assert 'removal of: compute-1, compute-19, compute-20.' in told
    assert 'compute-2 has no membership' in told
    assert {m['id'] for m in cloud.memberships()} == set(ids[2:18])


def test_the_membership_of_a_deleted_host_can_be_removed(cloud, browser):
    (gone,) = rack(cloud, 1)
    admit(cloud, [gone])
    cloud.midonet.delete_host(gone)
    support.eventually(lambda: cloud.hosts(state='gone'))
    assert search(browser, '192.0.2.1', state='Gone from MidoNet') == [gone]
    assert table(browser)[gone]['Tunnel Address'] == '192.0.2.1'
    browser.click(browser.row_action(gone, 'remove'))
    browser.follow(CONFIRM)
    assert cloud.memberships() == []


def test_doubtful_admissions_are_warned_of(cloud, browser):
    addresses = '192.0.2.1', '198.51.100.1'
    dead, _ = cloud.add_hosts(host('a', *addresses), host('b', addresses[1]))
    cloud.midonet.update_host(dead, alive=False)
    support.eventually(
        lambda: any(h['shared_addresses'] for h in cloud.hosts(state='down'))
    )
    browser.open(HOSTS)
    browser.click(browser.row_action(dead, 'admit'))
    warnings = browser.text('.modal.in .alert-warning')
    assert 'The host is down' in warnings
    assert 'b has the address 198.51.100.1 too' in warnings
    assert browser.find('#id_ip_address').get_attribute('value') == ''
    browser.choose('#id_ip_address', '198.51.100.1 (eth0)')
    browser.follow(SUBMIT)
    assert 'b has the address' in browser.text(MESSAGES)
    assert cloud.membership(dead)['ip_address'] == addresses[1]


@pytest.mark.long
def test_hosts_are_found_sorted_and_paged(cloud, browser):
    def numbers(found):
        return [int(name.removeprefix('compute-')) for name in found]

    ids = rack(cloud, 45)
    admit(cloud, ids[:2])
    cloud.midonet.update_host(ids[1], alive=False)
    support.eventually(lambda: cloud.hosts(state='down'))
    support.eventually(lambda: len(cloud.hosts(address='192.0.2.0/24')) == 45)
    assert numbers(search(browser, ' Compute-1 ')) == [1, *range(10, 20)]
    assert numbers(search(browser, '192.0.2.8/30')) == [8, 9, 10, 11]
    assert numbers(search(browser, ids[30])) == [31]
    assert numbers(search(browser, state='Down')) == [2]
    assert numbers(search(browser, 'e-1', membership='Active')) == [1]
    assert numbers(search(browser, finding='Member is down')) == [2]
    browser.open(f'{HOSTS}?state=dead')
    assert 'State: Select a valid choice' in browser.text('.alert-danger')

    first = search(browser, membership='Not admitted')
    assert numbers(first) == list(range(3, 23))
    browser.follow(NEXT)
    browser.follow(NEXT)
    assert numbers(table(browser)) == [43, 44, 45]
    browser.follow(PREVIOUS)
    assert numbers(table(browser)) == list(range(23, 43))

    here = browser.path
    browser.click(browser.row_action(ids[29], 'admit'))
    browser.follow(SUBMIT)
    assert browser.path == here
    assert 30 not in numbers(table(browser))
    browser.click(browser.row_action(ids[30], 'describe'))
    browser.follow(SUBMIT)
    assert browser.path == here
    browser.open(f'{HOSTS}{ids[30]}/describe/?next=//example.invalid/')
    browser.follow('#describe_host [type=submit]')
    assert browser.path == HOSTS


def test_a_host_has_a_page(cloud, browser):
    name = steps.MARKUP + 'w' * 200
    (one,) = cloud.add_hosts(host(name, '192.0.2.1', interface_count=12))
    cloud.admit(one, '192.0.2.99')
    browser.open(HOSTS)
    steps.check_text_stays_text(browser)
    browser.follow('a[href$="#interfaces"]')
    steps.check_text_stays_text(browser, '.page-header')
    assert browser.text('#host_id') == one
    assert [row['Name'] for row in browser.rows('interfaces')] == [
        each['name'] for each in cloud.hosts()[0]['interfaces']
    ]
    (finding,) = browser.rows('findings')
    assert finding['Detail'] == 'no interface has 192.0.2.99'
    assert 'Give the address back' in finding['What to Do']
    support.eventually(
        lambda: browser.rows('membership')[0]['Membership'] == 'Active'
    )

    browser.click(browser.row_action(one, 'describe'))
    steps.check_text_stays_text(browser, '.modal.in')
    browser.fill('#id_description', steps.MARKUP)
    browser.follow(SUBMIT)
    assert browser.path == f'{HOSTS}{one}/'
    assert cloud.agent(one)['description'] == steps.MARKUP
    steps.check_text_stays_text(browser, '#host_description')
    steps.check_text_stays_text(browser, MESSAGES)

    browser.click(browser.row_action(one, 'remove'))
    steps.check_text_stays_text(browser, '.modal.in')
    browser.follow(CONFIRM)
    steps.check_text_stays_text(browser, MESSAGES)
    browser.open(f'{HOSTS}onboard/')
    browser.fill('#id_interface', 'eth0')
    browser.follow('#preview')
    steps.check_text_stays_text(browser, '#plan')

    browser.open(f'{HOSTS}{support.new_id()}/')
    assert 'could not be found' in browser.text(MESSAGES)


def test_a_subnet_is_onboarded_as_previewed(cloud, browser):
    def plan():
        return {row['Host']: row['Result'] for row in browser.rows('plan')}

    ids = rack(cloud, 2)
    cloud.add_hosts(
        host('two', '192.0.2.8', '192.0.2.9'), host('far', '10.0.0.1')
    )
    browser.open(f'{HOSTS}?state=up')
    browser.follow('#midonet_hosts__action_onboard')
    browser.fill('#id_cidr', '192.0.2.0/33')
    browser.follow('#preview')
    assert 'Enter an IPv4 subnet' in browser.text('#onboard')
    browser.fill('#id_cidr', '192.0.2.0/24')
    browser.follow('#preview')
    assert plan() == {
        **dict.fromkeys(['compute-1', 'compute-2'], 'Will be admitted'),
        'two': 'Ambiguous',
        'far': 'Skipped',
    }

    ids += cloud.add_hosts(host('late', '192.0.2.3'))
    browser.follow('#admit')
    assert 'the preview has changed' in browser.text('#onboard')
    assert cloud.memberships() == []
    assert browser.text('#admit') == 'Admit 3 Hosts'
    browser.follow('#admit')
    assert browser.path == f'{HOSTS}?state=up'
    wait_for(browser, 'late', 'Active')
    assert {m['id'] for m in cloud.memberships()} == set(ids)


def test_the_selected_hosts_are_admitted(cloud, browser):
    ids = rack(cloud, 4)
    admit(cloud, ids[:1])
    browser.open(f'{HOSTS}?search=compute')
    select(browser, *ids[:3])
    browser.follow('#midonet_hosts__action_admit_selected')
    assert [(r['Host'], r['Reason']) for r in browser.rows('plan')] == [
        ('compute-2', '-'),
        ('compute-3', '-'),
        ('compute-1', 'It is a member already.'),
    ]
    browser.follow('#admit')
    assert browser.path == f'{HOSTS}?search=compute'
    assert 'membership of: compute-2, compute-3.' in browser.text(MESSAGES)
    assert {m['id'] for m in cloud.memberships()} == set(ids[:3])


def test_a_membership_goes_to_the_reinstalled_host(cloud, browser):
    (old,) = rack(cloud, 1)
    admit(cloud, [old])
    cloud.midonet.update_host(old, alive=False)
    new, _ = cloud.add_hosts(
        host('compute-1', '192.0.2.1'), host('b', '10.0.0.1')
    )
    support.eventually(lambda: cloud.hosts(state='down'))
    browser.open(f'{HOSTS}?state=down')
    browser.click(browser.row_action(old, 'hand_over'))
    assert browser.find('#id_successor').get_attribute('value') == 'compute-1'
    browser.fill('#id_successor', 'b')
    browser.click(SUBMIT)
    assert 'b does not have 192.0.2.1. It has: 10.0.0.1.' in (
        browser.text('.modal.in .alert-danger')
    )
    browser.fill('.modal.in #id_successor', 'compute-1')
    browser.follow(SUBMIT)
    assert browser.path == f'{HOSTS}?state=down'
    support.eventually(lambda: cloud.entries() == [(new, '192.0.2.1')])


@pytest.mark.long
def test_a_description_and_a_hand_over_need_no_cluster(cloud, browser):
    (old,) = rack(cloud, 1)
    admit(cloud, [old])
    cloud.midonet.update_host(old, alive=False)
    (new,) = cloud.add_hosts(host('compute-1', '192.0.2.1'))
    support.eventually(lambda: cloud.hosts(state='down'))
    steps.stop_cluster(cloud)

    browser.open(HOSTS)
    browser.click(browser.row_action(new, 'describe'))
    browser.fill('#id_description', 'Rack 4')
    browser.follow(SUBMIT)
    assert cloud.agent(new)['description'] == 'Rack 4'
    browser.click(browser.row_action(old, 'hand_over'))
    browser.follow(SUBMIT)
    assert 'Stored the membership of: compute-1' in browser.text(MESSAGES)
    assert table(browser)['compute-1']['Membership'] == PENDING

    cloud.sandbox.start('midonet')
    wait_for(browser, 'compute-1', 'Active')
    support.eventually(lambda: cloud.entries() == [(new, '192.0.2.1')])
