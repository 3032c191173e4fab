# SPDX-License-Identifier: Apache-2.0
import json

from neutron_lib import context as n_context
import pytest
import sqlalchemy as sa

from midonet_ext.cluster import model
from midonet_ext.db import lease as db_lease
from midonet_ext.db.models import membership as membership_models
from midonet_ext.db.models import worker as worker_models
from midonet_ext.membership import zone
from midonet_ext.tests import support

X, Y = '192.0.2.101', '192.0.2.102'


def test_config_is_written_once_and_holds_no_secret(either_rig):
    for protocol in 'gre', 'vxlan':
        either_rig.restart(tunnel_protocol=protocol)
        either_rig.settle()
    assert either_rig.zone == model.Zone(
        zone.CONVENTIONAL_ID, 'DEFAULT', 'gre'
    )
    ((data,),) = either_rig.rows(membership_models.Task.data)
    assert json.loads(data) == {
        'id': zone.CONVENTIONAL_ID,
        'tunnel_protocol': 'gre',
    }


def test_admission_and_removal(either_rig):
    rig = either_rig
    (host,) = rig.hosts(1)
    rig.admit(host, X)
    assert rig.status(host) == 'PENDING'
    rig.settle()
    assert (rig.status(host), rig.entries()) == ('ACTIVE', {host: [X]})
    rig.remove(host)
    rig.settle()
    assert rig.entries() == {}
    assert rig.tasks() == [
        ('CREATE', 'CONFIG', zone.CONVENTIONAL_ID),
        ('CREATE', 'AGENTMEMBERSHIP', host),
        ('DELETE', 'AGENTMEMBERSHIP', host),
    ]
    _, (created,), (deleted,) = rig.rows(membership_models.Task.data)
    assert json.loads(created) == {'id': host, 'ip_address': X}
    assert deleted is None
    assert rig.rows(membership_models.Departure) == []


def test_an_existing_zone_is_adopted_with_its_members(either_rig, caplog):
    rig = either_rig
    unknown, host = rig.hosts(2)
    existing = model.Zone(support.new_id(), 'DEFAULT', 'gre')
    rig.cluster.create_zone(existing)
    rig.cluster.add_member(existing.id, unknown, X)
    rig.admit(host, Y)
    rig.settle()
    assert rig.zone == existing
    assert rig.entries() == {unknown: [X], host: [Y]}
    assert caplog.text.count('does not know') == 1
    assert caplog.text.count('does not use tunnel_protocol') == 1

    rig.restart(prune_unknown_members=True)
    rig.settle()
    assert rig.entries() == {host: [Y]}


def test_an_unknown_member_can_be_admitted_with_a_new_address(either_rig):
    rig = either_rig
    (host,) = rig.hosts(1)
    rig.settle()
    rig.cluster.add_member(rig.zone.id, host, X)
    rig.settle()
    rig.admit(host, Y)
    rig.settle()
    assert (rig.status(host), rig.entries()) == ('ACTIVE', {host: [Y]})
    rig.remove(host)
    rig.settle()
    assert rig.entries() == {}


def test_an_address_that_an_unknown_member_holds_is_not_given_twice(rig):
    unknown, host = rig.hosts(2)
    rig.settle()
    rig.cluster.add_member(rig.zone.id, unknown, X)
    rig.admit(host, X)
    rig.settle()
    assert rig.entries() == {unknown: [X]}
    assert rig.status(host) == 'ERROR'
    assert unknown in rig.membership(host)['status_description']


def test_two_hosts_swap_addresses_unseen(either_rig):
    rig = either_rig
    a, b = rig.hosts(2)
    rig.admit(a, X)
    rig.admit(b, Y)
    rig.settle()
    rig.remove(a)
    rig.remove(b)
    rig.admit(a, Y)
    rig.admit(b, X)
    rig.settle()
    assert rig.entries() == {a: [Y], b: [X]}


def test_a_lost_member_is_restored_within_30_seconds(either_rig):
    rig = either_rig
    rig.restart(poll_interval=3600)
    (host,) = rig.hosts(1)
    rig.admit(host, X)
    rig.settle()
    rig.cluster.remove_member(rig.zone.id, host)
    rig.settle(rounds=4)
    assert (rig.status(host), rig.entries()) == ('ACTIVE', {host: [X]})


def test_a_lost_zone_is_restored(either_rig, simulator):
    rig = either_rig
    (host,) = rig.hosts(1)
    rig.admit(host, X)
    rig.settle()
    simulator.cluster.delete_zone(zone.CONVENTIONAL_ID)
    rig.settle()
    assert rig.entries() == {host: [X]}


@pytest.mark.parametrize('noticed', [True, False])
def test_a_membership_outlives_its_host_and_blocks_nothing(
    either_rig, noticed
):
    rig = either_rig
    gone, other = rig.hosts(2)
    rig.admit(gone, X)
    rig.settle()
    rig.midonet.delete_host(gone)
    if noticed:
        rig.poll()
        rig.settle()
        assert rig.status(gone) == 'ERROR'
    rig.remove(gone)
    rig.admit(other, X)
    rig.midonet.add_host(id=gone)
    rig.admit(gone, Y)
    rig.settle()
    assert rig.entries() == {other: [X], gone: [Y]}


def test_a_host_that_registers_again_rejoins(either_rig):
    rig = either_rig
    (host,) = rig.hosts(1)
    rig.admit(host, X)
    rig.settle()
    rig.midonet.delete_host(host)
    rig.poll()
    rig.settle()
    rig.midonet.add_host(id=host)
    rig.poll()
    rig.settle()
    assert (rig.status(host), rig.entries()) == ('ACTIVE', {host: [X]})


@pytest.mark.parametrize(
    ('action', 'status'),
    [
        (400, 'ERROR'),
        (409, 'PENDING'),
        (500, 'PENDING'),
        (201, 'PENDING'),
        ('rubbish', 'PENDING'),
    ],
)
def test_one_bad_membership_holds_up_no_other(rig, action, status):
    bad, good = sorted(rig.hosts(2))
    rig.midonet.set_faults({'action': action, 'match': f'POST.*{bad}'})
    rig.admit(bad, X)
    rig.admit(good, Y)
    rig.settle()
    assert (rig.status(bad), rig.status(good)) == (status, 'ACTIVE')
    rig.midonet.set_faults()
    rig.settle()
    assert rig.status(bad) == 'ACTIVE'


def test_lost_replies_do_no_harm(rig):
    (host,) = rig.hosts(1)
    rig.midonet.set_faults(
        {'action': 'drop-reply', 'match': '(POST|DELETE) /tun'}
    )
    rig.admit(host, X)
    rig.settle()
    assert (rig.status(host), rig.entries()) == ('ACTIVE', {host: [X]})
    rig.remove(host)
    rig.settle()
    assert rig.entries() == {}


def test_a_write_that_lands_after_the_removal_is_undone(rig):
    (host,) = rig.hosts(1)
    rig.admit(host, X)
    rig.remove(host)
    rig.settle()
    rig.cluster.add_member(rig.zone.id, host, X)
    rig.settle()
    assert rig.entries() == {}


def test_an_outage_is_logged_once_and_explained(rig, caplog):
    active, waiting = rig.hosts(2)
    rig.admit(active, X)
    rig.settle()
    rig.midonet.set_faults({'action': 503})
    rig.admit(waiting, Y)
    rig.settle()
    assert rig.status(active) == 'ACTIVE'
    assert '503' in rig.membership(waiting)['status_description']
    assert len(caplog.records) == 1


def test_a_replaced_worker_cannot_change_the_zone(rig):
    (host,) = rig.hosts(1)
    rig.settle()
    rig.admit(host, X)
    with rig.engine.begin() as connection:
        connection.execute(
            sa.update(worker_models.Lease).values(token='successor')
        )
    with pytest.raises(db_lease.LeaseLost):
        rig.settle()
    assert rig.entries() == {}


def test_a_worker_that_is_replaced_mid_pass_stops_writing(rig, monkeypatch):
    a, b = rig.hosts(2)
    rig.settle()
    rig.admit(a, X)
    rig.admit(b, Y)
    add_member = rig.cluster.add_member

    def add_and_be_replaced(*arguments):
        add_member(*arguments)
        with rig.engine.begin() as connection:
            connection.execute(
                sa.update(worker_models.Lease).values(token='other')
            )
        rig.skip_time(1.1)

    monkeypatch.setattr(rig.cluster, 'add_member', add_and_be_replaced)
    with pytest.raises(db_lease.LeaseLost):
        rig.settle()
    assert len(rig.entries()) == 1


def test_a_bulk_costs_no_statement_for_each_member(rig):
    hosts = rig.hosts(100)
    rig.settle()
    wanted = [(host, f'198.18.0.{n}') for n, host in enumerate(hosts, 1)]
    rig.admissions.admit(n_context.Context(), wanted)
    updates = []

    @sa.event.listens_for(rig.engine, 'before_cursor_execute')
    def count(connection, cursor, statement, parameters, context, many):
        if statement.startswith('UPDATE'):
            updates.extend(parameters if many else [parameters])

    rig.settle()
    assert set(rig.rows(membership_models.Membership.status)) == {('ACTIVE',)}
    assert len(updates) < len(hosts) / 2


def test_only_delivered_tasks_are_pruned_and_ids_are_not_reused(either_rig):
    rig = either_rig
    a, b, c = rig.hosts(3)
    rig.admit(a, X)
    rig.admit(b, Y)
    rig.settle()
    assert len(rig.tasks()) == 3
    rig.midonet.set_faults({'action': 503})
    rig.importer_runs = False
    rig.remove(a)
    rig.admit(c, X)
    rig.restart(task_retention=0)
    rig.settle()
    assert rig.rows(membership_models.Task.id) == [(1,), (3,), (4,), (5,)]


def test_delivery_can_be_switched_back_and_forth(rig):
    a, b, c = rig.hosts(3)
    rig.admit(a, X)
    rig.settle()
    for delivery, leaving, joining, address in [
        ('importer', None, b, Y),
        ('rest', b, c, Y),
        ('importer', c, b, Y),
    ]:
        rig.restart(task_delivery=delivery)
        rig.settle()
        if leaving:
            rig.remove(leaving)
        rig.admit(joining, address)
        rig.settle()
        assert rig.entries() == {a: [X], joining: [address]}
    assert rig.blocked == []
