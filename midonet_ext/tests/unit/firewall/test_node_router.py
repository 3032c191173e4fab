# SPDX-License-Identifier: Apache-2.0
"""One router's firewall fails closed, and recovers."""

from concurrent import futures
import threading

import pytest

from midonet_ext.privileged import nftables
from midonet_ext.runtime import timing
from midonet_ext.services.firewall.node import router as node_router
from midonet_ext.tests.unit.firewall.fake_node import BAD
from midonet_ext.tests.unit.firewall.fake_node import REPLACED
from midonet_ext.tests.unit.firewall.fake_node import SSH
from midonet_ext.tests.unit.firewall.fake_node import WEB
from midonet_ext.tests.unit.firewall.fake_node import drops
from midonet_ext.tests.unit.firewall.fake_node import group
from midonet_ext.tests.unit.firewall.fake_node import script

APPLIED = {'revision': 1, 'error': None}


@pytest.fixture
def enforcer(nft, router):
    return node_router.FirewallEnforcer(router)


@pytest.fixture
def loaded(nft, router):
    return nft.scripts[router.ns_name]


@pytest.fixture
def iptables(router):
    return router.iptables_manager


@pytest.fixture
def enforce(enforcer):
    return lambda *groups: enforcer.refresh(lambda: groups)


@pytest.fixture
def repair(enforcer, nft, router, skip_time):
    """Return a function that repairs, once any back-off has passed."""

    def repair():
        skip_time(timing.MAX_RETRY_DELAY)
        enforcer.repair(nft.generation[router.ns_name])

    return repair


def test_each_group_guards_its_ports(enforcer, enforce, loaded, iptables):
    assert enforcer.outcomes is None
    enforce(group(ports='ab'), group('g2', ports='c', ingress=[SSH]))
    assert loaded == [script(a=[WEB], b=[WEB], c=[SSH])]
    assert enforcer.outcomes == {'g1': APPLIED, 'g2': APPLIED}
    assert enforcer.error is None
    assert iptables.in_kernel == set()


def test_the_same_rules_are_not_loaded_again(
    enforcer, enforce, repair, loaded
):
    enforce(group())
    enforce(group(revision=2))
    repair()
    assert len(loaded) == 1
    assert enforcer.outcomes['g1']['revision'] == 2


def test_the_table_goes_with_the_last_group(enforcer, enforce, loaded):
    enforce(group())
    assert enforcer.needs_watching
    enforce()
    assert loaded[-1] == script()
    assert enforcer.outcomes == {}
    assert not enforcer.needs_watching


@pytest.mark.parametrize('direction', ['ingress', 'egress'])
def test_a_bad_rule_closes_only_its_own_group(
    enforcer, enforce, loaded, direction
):
    policies = {'ingress': [WEB], 'egress': [WEB], direction: [WEB, BAD]}
    enforce(group(**policies), group('g2', ports='b'))
    assert loaded == [script(a=[], b=[WEB])]
    assert enforcer.error == f'cannot enforce the rule {BAD!r}'
    assert enforcer.outcomes == {
        'g1': {'revision': 1, 'error': enforcer.error},
        'g2': APPLIED,
    }


def test_a_corrected_rule_opens_the_group(enforcer, enforce, loaded):
    enforce(group(ingress=[BAD]))
    enforce(group(revision=2))
    assert loaded[-1] == script(a=[WEB])
    assert enforcer.error is None


def test_a_distributed_router_denies_all(enforcer, enforce, router, loaded):
    router.router['distributed'] = True
    enforce(group())
    assert loaded == [script(a=[])]
    assert 'distributed routers' in enforcer.outcomes['g1']['error']


@pytest.mark.parametrize(
    ('fault', 'value', 'cause'),
    [
        ('error', 'syntax\nerror', 'syntax error'),
        ('is_daemon_dead', True, 'BrokenPipeError: no daemon'),
    ],
)
def test_a_failed_load_locks_down_until_one_works(
    enforcer, enforce, repair, nft, loaded, iptables, fault, value, cause
):
    enforce(group())
    setattr(nft, fault, value)
    enforce(group(revision=2, ingress=[SSH]), group('g2', ports='b'))
    repair()
    assert iptables.in_kernel == drops('a', 'b')
    errors = {each['error'] for each in enforcer.outcomes.values()}
    assert errors == {enforcer.error} == {f'nft failed: {cause}'}

    setattr(nft, fault, None)
    repair()
    assert loaded[-1] == REPLACED | script(a=[SSH], b=[WEB])
    assert iptables.in_kernel == set()
    assert enforcer.outcomes['g1'] == {'revision': 2, 'error': None}


def test_ports_stay_closed_until_their_rules_are_loaded(
    enforce, repair, nft, iptables, monkeypatch
):
    closed_during_load = []

    def load(*args):
        closed_during_load.append(iptables.in_kernel)
        return nft.load(*args)

    nft.error = 'no memory'
    enforce(group())
    nft.error = None
    monkeypatch.setattr(nftables, 'load', load)
    repair()
    assert closed_during_load == [drops('a')]


def test_a_lock_down_follows_the_groups_ports(
    enforcer, enforce, nft, iptables
):
    nft.error = 'no memory'
    enforce(group(ports='ab'))
    enforce(group(ports='bc'))
    assert iptables.in_kernel == drops('b', 'c')
    enforce()
    assert iptables.in_kernel == set()
    # The old table may still be there.
    assert enforcer.needs_watching


def test_a_lock_down_leaves_other_rules_alone(enforce, repair, nft, iptables):
    iptables.ipv4['filter'].add_rule('FORWARD', '-j other', top=True)
    nft.error = 'no memory'
    enforce(group())
    nft.error = None
    repair()
    assert iptables.in_kernel == {(4, '-j other')}


def test_repairs_back_off_but_a_change_does_not(
    enforcer, enforce, repair, nft
):
    nft.error = 'no memory'
    enforce(group())
    repair()
    repair()
    assert nft.attempts == 3
    enforcer.repair(None)
    assert nft.attempts == 3
    enforce(group(revision=2))
    assert nft.attempts == 4


def test_it_raises_if_iptables_fails_too(
    enforcer, enforce, repair, nft, loaded, iptables
):
    nft.error, iptables.is_broken = 'no memory', True
    with pytest.raises(RuntimeError):
        enforce(group())
    assert enforcer.outcomes['g1']['error'] == (
        'nft failed: no memory, and iptables failed'
    )
    iptables.is_broken = False
    repair()
    assert iptables.in_kernel == drops('a')


def test_a_failed_lock_down_leaves_no_rules_for_neutron_to_apply(
    enforcer, enforce, repair, nft, loaded, iptables
):
    nft.error, iptables.is_broken = 'no memory', True
    with pytest.raises(RuntimeError):
        enforce(group())
    nft.error, iptables.is_broken = None, False
    repair()
    # The ports were never closed, so the table must not be replaced.
    assert loaded == [script(a=[WEB])]
    assert enforcer.error is None
    iptables.apply()
    assert iptables.in_kernel == set()


def test_a_failed_release_is_reported_and_tried_again(
    enforcer, enforce, repair, nft, iptables
):
    nft.error = 'no memory'
    enforce(group())
    nft.error, iptables.is_broken = None, True
    with pytest.raises(RuntimeError):
        repair()
    assert enforcer.error == 'nft works, and iptables failed'
    iptables.is_broken = False
    repair()
    assert iptables.in_kernel == set()
    assert enforcer.error is None


def test_a_changed_table_is_restored(enforce, repair, nft, router, loaded):
    enforce(group())
    nft.generation[router.ns_name] += 1
    repair()
    repair()
    assert loaded == [script(a=[WEB])] * 2


def test_a_load_that_raced_another_is_not_trusted(
    enforce, repair, nft, loaded
):
    nft.is_contended = True
    enforce(group())
    nft.is_contended = False
    repair()
    repair()
    assert loaded == [script(a=[WEB])] * 2


def test_a_silent_server_delays_no_repair(
    enforcer, enforce, repair, nft, router, loaded
):
    asked, answer = threading.Event(), threading.Event()

    def fetch():
        asked.set()
        assert answer.wait(60)
        raise TimeoutError

    enforce(group())
    with futures.ThreadPoolExecutor() as pool:
        refresh = pool.submit(enforcer.refresh, fetch)
        assert asked.wait(60)
        nft.generation[router.ns_name] += 1
        repair()
        answer.set()
    assert isinstance(refresh.exception(), TimeoutError)
    assert loaded == [script(a=[WEB])] * 2
    assert enforcer.outcomes == {'g1': APPLIED}


def test_no_token_is_used_until_the_marks_are_cleared(
    enforcer, enforce, nft, clear_marks, skip_time
):
    enforce(group())
    assert nft.tokens == {}
    clear_marks.side_effect = OSError('no such program')
    for _ in range(2):
        enforcer.sweep()
    assert (nft.tokens, enforcer.error, clear_marks.call_count) == (
        {},
        None,
        1,
    )

    clear_marks.side_effect = None
    skip_time(1)
    for _ in range(2):
        enforcer.sweep()
    assert len(set(nft.tokens.values())) == clear_marks.call_count == 2


@pytest.mark.parametrize('changes_between_sweeps', [1, 100, 400])
def test_a_token_is_reused_only_after_a_sweep(
    enforcer, enforce, nft, clear_marks, changes_between_sweeps
):
    # The policy that each token may stand for in some connection's mark.
    in_marks, sweeps = {}, []

    def note_tokens():
        for policy, token in nft.tokens.items():
            assert in_marks.setdefault(token, policy) == policy

    def clear(namespace):
        sweeps.append(in_marks.clear())
        # Packets flow, and policies change, while conntrack works.
        note_tokens()
        enforce(group(ingress=[f'deny 4 udp * * * {len(sweeps)}']))
        note_tokens()

    clear_marks.side_effect = clear
    for port in range(1, 900):
        enforce(group(ingress=[f'allow 4 tcp * * * {port}']))
        note_tokens()
        if port % changes_between_sweeps == 1 % changes_between_sweeps:
            enforcer.sweep()
            note_tokens()
        assert len(nft.tokens) == 2 or changes_between_sweeps > 1
    assert 3 <= len(sweeps) <= 5


def test_a_table_that_was_changed_withdraws_the_tokens(
    enforcer, enforce, repair, nft, router, clear_marks
):
    def change_table(*unused):
        nft.generation[router.ns_name] += 1
        repair()

    enforce(group())
    clear_marks.side_effect = change_table
    enforcer.sweep()
    assert nft.tokens == {}
    clear_marks.side_effect = None
    enforcer.sweep()
    assert nft.tokens
    change_table()
    assert nft.tokens == {}


def test_an_ha_backup_trusts_no_mark(
    enforcer, enforce, nft, router, clear_marks
):
    router.ha_state = 'primary'
    enforce(group())
    enforcer.sweep()
    assert nft.tokens
    router.ha_state = 'backup'
    enforcer.distrust_marks()
    enforcer.sweep()
    assert nft.tokens == {}
