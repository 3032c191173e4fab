# SPDX-License-Identifier: Apache-2.0
"""The firewall extension, when the server, a push or the kernel fails it."""

from neutron_lib import constants
import pytest

from midonet_ext.common import rpc as common_rpc
from midonet_ext.runtime import timing
from midonet_ext.services.firewall import objects
from midonet_ext.services.firewall import rpc
from midonet_ext.services.firewall.node import extension as node_extension
from midonet_ext.services.firewall.node import ranks
from midonet_ext.tests.unit.firewall import fake_node
from midonet_ext.tests.unit.firewall.fake_node import BAD
from midonet_ext.tests.unit.firewall.fake_node import SSH
from midonet_ext.tests.unit.firewall.fake_node import WEB
from midonet_ext.tests.unit.firewall.fake_node import drops
from midonet_ext.tests.unit.firewall.fake_node import group
from midonet_ext.tests.unit.firewall.fake_node import script

REPORT_INTERVAL = 10


@pytest.fixture
def server(monkeypatch):
    fake = fake_node.Server()
    fake.wanted['r1'] = [group()]
    monkeypatch.setattr(rpc, 'ServerApi', lambda: fake)
    return fake


@pytest.fixture
def extension(nft, server):
    made = node_extension.FirewallExtension()
    made.initialize(None, 'legacy')
    return made


@pytest.fixture
def running(extension, router, server):
    """The extension, with a router that it has prepared and reported."""
    extension.prepare_router(None, router)
    extension.synchronize(None)
    server.fetches.clear()
    return extension


@pytest.fixture
def loaded(nft, router):
    return nft.scripts[router.ns_name]


def push(extension, revision, name='g1', routers=('r1',)):
    message = objects.FirewallGroupRevision(
        id=name, revision=revision, router_ids=list(routers)
    )
    extension.follow(None, message, 'updated')


def test_a_router_is_guarded_before_it_is_plugged(extension, router, loaded):
    extension.prepare_router(None, router)
    assert loaded == [script(a=[WEB])]
    assert extension.counters['applies'] == 1


def test_a_silent_server_holds_a_new_router_back(
    extension, router, server, loaded
):
    assert extension.fails_closed
    server.is_silent = True
    for _ in range(2):
        with pytest.raises(common_rpc.NoAnswer):
            extension.prepare_router(None, router)
    # The rules of before a restart stay, and nothing is claimed about them.
    extension.repair(None)
    server.is_silent = False
    extension.synchronize(None)
    assert loaded == []
    assert server.reports == [{}]

    extension.prepare_router(None, router)
    assert loaded == [script(a=[WEB])]


def test_a_silent_server_holds_back_only_a_change_of_ports(
    running, router, server
):
    server.is_silent = True
    running.prepare_router(None, router)
    router.router[constants.INTERFACE_KEY].append({'id': 'b'})
    with pytest.raises(common_rpc.NoAnswer):
        running.prepare_router(None, router)


def test_a_router_that_neutron_set_up_anew_is_guarded_anew(running, loaded):
    running.prepare_router(None, fake_node.Router())
    assert loaded == [script(a=[WEB])] * 2


def test_a_locked_down_router_may_be_plugged(extension, router, nft, server):
    nft.error = 'no memory'
    extension.prepare_router(None, router)
    assert router.iptables_manager.in_kernel == drops('a')
    extension.synchronize(None)
    assert server.reports[-1]['r1']['g1']['error'] == 'nft failed: no memory'


def test_a_router_that_cannot_be_closed_is_held_back(extension, router, nft):
    nft.error, router.iptables_manager.is_broken = 'no memory', True
    for _ in range(2):
        with pytest.raises(RuntimeError):
            extension.prepare_router(None, router)


def test_a_push_is_applied_and_reported(running, server, loaded):
    server.wanted['r1'] = [group(revision=2, ingress=[SSH])]
    push(running, 2)
    assert loaded[-1] == script(a=[SSH])
    assert server.reports[-1] == {'r1': {'g1': {'revision': 2, 'error': None}}}


def test_a_push_brings_a_new_group(running, server, loaded):
    server.wanted['r1'].append(group('g2', ports='b'))
    push(running, 1, 'g2')
    assert loaded[-1] == script(a=[WEB], b=[WEB])


def test_a_push_takes_away_a_group_that_left(running, server, loaded):
    server.wanted['r1'] = []
    push(running, 2, routers=[])
    assert loaded[-1] == script()


def test_a_late_repeated_or_foreign_push_is_ignored(running, server):
    server.wanted['r1'] = [group(revision=3)]
    push(running, 3)
    push(running, 2, routers=[])
    push(running, 3)
    push(running, 9, 'g2', routers=['elsewhere'])
    assert server.fetches == ['r1']


def test_a_lost_push_is_made_up_for(running, server, loaded, skip_time):
    server.wanted['r1'] = [group(revision=2, ingress=[SSH])]
    running.synchronize(None)
    assert len(server.reports) == 1
    skip_time(REPORT_INTERVAL)
    running.synchronize(None)
    assert loaded[-1] == script(a=[SSH])
    assert server.reports[-1]['r1']['g1']['revision'] == 2


def test_a_lost_report_is_sent_again(running, server, skip_time):
    skip_time(REPORT_INTERVAL)
    server.is_silent = True
    with pytest.raises(common_rpc.NoAnswer):
        running.synchronize(None)
    server.is_silent = False
    running.synchronize(None)
    assert len(server.reports) == 2


def test_one_routers_failure_keeps_no_other_waiting(
    running, router, nft, server
):
    other = fake_node.Router('r2')
    running.prepare_router(None, other)
    server.wanted['r1'] = server.wanted['r2'] = [group('g2', ingress=[SSH])]
    nft.error, router.iptables_manager.is_broken = 'no memory', True
    with pytest.raises(RuntimeError):
        push(running, 1, 'g2', routers=['r1', 'r2'])
    assert other.iptables_manager.in_kernel == drops('a')
    assert 'iptables failed' in server.reports[-1]['r1']['g2']['error']


def test_a_silent_server_is_not_asked_for_every_router(running, server):
    running.prepare_router(None, fake_node.Router('r2'))
    server.fetches.clear()
    server.is_silent = True
    with pytest.raises(common_rpc.NoAnswer):
        push(running, 2, routers=['r1', 'r2'])
    assert server.fetches == ['r1']


def test_a_changed_table_is_restored_with_no_server(
    running, router, nft, server, loaded
):
    server.is_silent = True
    running.repair(None)
    assert len(loaded) == 1
    nft.generation[router.ns_name] += 1
    running.repair(None)
    assert loaded == [script(a=[WEB])] * 2


def test_a_dead_daemon_locks_down_until_it_returns(
    running, router, nft, server, skip_time
):
    nft.is_daemon_dead = True
    with pytest.raises(node_extension.NotEnforced, match='r1: nft failed'):
        running.repair(None)
    assert router.iptables_manager.in_kernel == drops('a')
    running.synchronize(None)
    assert 'no daemon' in server.reports[-1]['r1']['g1']['error']

    nft.is_daemon_dead = False
    skip_time(timing.MAX_RETRY_DELAY)
    running.repair(None)
    assert router.iptables_manager.in_kernel == set()
    running.synchronize(None)
    assert server.reports[-1]['r1']['g1']['error'] is None


def test_one_failed_repair_stops_no_other(running, router, nft, server):
    other = fake_node.Router('r2')
    server.wanted['r2'] = [group()]
    running.prepare_router(None, other)
    nft.is_daemon_dead = router.iptables_manager.is_broken = True
    with pytest.raises(node_extension.NotEnforced, match='iptables failed'):
        running.repair(None)
    assert other.iptables_manager.in_kernel == drops('a')


def test_a_bad_rule_shows_in_the_extensions_health(running, server):
    server.wanted['r1'] = [group(revision=2, ingress=[BAD])]
    push(running, 2)
    with pytest.raises(node_extension.NotEnforced, match='cannot enforce'):
        running.repair(None)


def test_a_leaving_router_keeps_its_table_and_is_forgotten(
    running, router, nft, server, loaded
):
    running.delete_router(None, {'id': 'r1'})
    nft.generation[router.ns_name] += 1
    running.repair(None)
    push(running, 2)
    running.synchronize(None)
    assert loaded == [script(a=[WEB])]
    assert server.fetches == []
    assert server.reports[-1] == {}


def test_an_ha_transition_clears_the_marks_again(running, nft, clear_marks):
    running.sweep(None)
    running.ha_state_change(None, {'router_id': 'r1', 'state': 'primary'})
    assert nft.tokens == {}
    running.sweep(None)
    assert nft.tokens
    assert clear_marks.call_count == 2


def test_activity_is_sent_when_it_changes_until_it_is_stored(
    running, nft, server, skip_time
):
    def send(packets):
        counter = {'packets': packets, 'bytes': 40 * packets}
        element = {'val': f'0:{ranks.of(0, "allow")}', 'counter': counter}
        nft.sets = {nft.guards[0].name: [element]}
        skip_time(60)
        running.read_activity(None)
        server.activities.clear()
        running.report_activity(None)
        return [
            a['r1']['g1']['counters']['ingress'] for a in server.activities
        ]

    server.wanted['r1'] = [group(revision=2, ingress_rule_ids=['web'])]
    push(running, 2)
    server.unknown = ['r1']
    assert send(1) == [{'web': [1, 40], 'default': [0, 0]}]
    server.unknown = []
    assert send(1)
    assert not send(1)
    server.is_silent = True
    with pytest.raises(common_rpc.NoAnswer):
        send(2)
    server.is_silent = False
    assert send(2) == [{'web': [2, 80], 'default': [0, 0]}]
    nft.is_daemon_dead = True
    assert not send(3)
