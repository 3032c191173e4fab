# SPDX-License-Identifier: Apache-2.0
"""The simulator's controls, its agents and its storage."""

import contextlib
import json
import sqlite3
import sys
import time

import pytest

from midonet_ext.sandbox import errors
from midonet_ext.sandbox.midonet import simulator as midonet_simulator
from midonet_ext.tests.unit import conftest
from midonet_ext.tests.unit.simulator import neutron_api
from midonet_ext.tests.unit.simulator import rest_session
from midonet_ext.tests.unit.simulator.neutron_api import FLOATING_IP
from midonet_ext.tests.unit.simulator.neutron_api import GROUP
from midonet_ext.tests.unit.simulator.neutron_api import NET
from midonet_ext.tests.unit.simulator.neutron_api import OTHER_PORT
from midonet_ext.tests.unit.simulator.neutron_api import ROUTER
from midonet_ext.tests.unit.simulator.neutron_api import SUBNET
from midonet_ext.tests.unit.simulator.neutron_api import VM


@contextlib.contextmanager
def running(**options):
    with midonet_simulator.Simulator('admin', 'pw', **options) as simulator:
        session = rest_session.RestSession(simulator, 'pw')
        with contextlib.closing(session):
            yield simulator, neutron_api.NeutronApi(session)


def is_active(api, port_id):
    return api.session.send('GET', f'/ports/{port_id}')[1]['active']


class TestWiringAgents:
    @pytest.fixture
    def simulator(self):
        with midonet_simulator.Simulator(
            'admin', conftest.PASSWORD, wires_ports=True
        ) as started:
            yield started

    def test_a_port_is_active_while_bound_to_a_live_host(
        self, midonet, api, host
    ):
        assert not is_active(api, VM)
        api.bind(host, VM)
        assert is_active(api, VM)
        midonet.update_host(host, alive=False)
        assert not is_active(api, VM)

    def test_a_port_can_be_held_back_before_it_exists(
        self, midonet, api, host
    ):
        midonet.set_port_wired(OTHER_PORT, False)
        api.add_port(OTHER_PORT, '192.0.2.12')
        api.bind(host, OTHER_PORT)
        assert not is_active(api, OTHER_PORT)
        midonet.set_port_wired(OTHER_PORT, True)
        assert midonet.topology()['bindings'][OTHER_PORT]['active']


def test_only_a_port_id_can_be_wired(midonet):
    with pytest.raises(errors.SandboxError, match='not the id of a port'):
        midonet.set_port_wired('tap1', True)


def test_the_topology_is_a_copy_and_the_same_over_http(
    simulator, midonet, api
):
    api.add_router()
    simulator.topology()['ports'][VM]['fixed_ips'].clear()
    assert simulator.topology() == midonet.topology()
    assert midonet.topology()['ports'][VM]['fixed_ips']


def test_a_wipe_keeps_only_hosts_and_zones(midonet, api, host):
    api.add_router()
    api.add_floating_ip()
    api.bind(host, VM)
    midonet.wipe_topology()
    assert not any(midonet.topology().values())
    api.add_networks()
    api.add_port(VM, '192.0.2.11')
    assert api.bind(host, VM) == 201


def test_a_host_that_is_forced_out_loses_its_bindings(midonet, api, host):
    api.bind(host, VM)
    midonet.delete_host(host)
    assert midonet.topology()['bindings'] == {}


def test_listeners_see_each_successful_write(simulator, api, host):
    seen = []
    simulator.on_write.append(
        lambda: seen.append(list(simulator.topology()['bindings']))
    )
    assert [api.bind(host, VM), api.bind(host, VM)] == [201, 409]
    is_active(api, VM)
    api.unbind(host, VM)
    assert seen == [[VM], []]


def test_the_topology_rpc_hears_of_bindings(simulator, api, host):
    heard = []
    simulator.cluster.store.host_watchers.append(
        lambda host_id, _: heard.append(host_id)
    )
    api.bind(host, VM)
    api.put(VM)
    api.delete(VM)
    assert heard == [host, host]


def test_the_history_has_each_successful_write_once(midonet, api):
    start = time.time()
    midonet.record_history(True)
    api.post('security_groups', GROUP)
    assert api.put(VM, device_owner='network:dhcp') == 500
    api.delete(VM)
    midonet.record_history(False)
    api.delete(GROUP)
    first, second = midonet.history()
    assert start <= first.pop('time') <= second.pop('time') <= time.time()
    assert first == {
        'method': 'POST',
        'path': '/neutron/security_groups',
        'body': {'id': GROUP, 'admin_state_up': True},
    }
    assert second == {
        'method': 'DELETE',
        'path': f'/neutron/ports/{VM}',
        'body': None,
    }
    assert midonet.history() == []


def test_the_topology_survives_a_restart(tmp_path):
    state_file = str(tmp_path / 'state')
    with running(state_file=state_file) as (simulator, api):
        host = neutron_api.add_admitted_host(simulator)
        api.add_networks()
        api.add_port(VM, '192.0.2.11')
        api.add_router()
        api.add_floating_ip()
        api.bind(host, VM)
        assert api.put(ROUTER, admin_state_up=False, gw_port_id=NET) == 404
        before = simulator.topology()
    with running(state_file=state_file) as (simulator, api):
        assert simulator.topology() == before
        assert api.session.send('DELETE', f'/neutron/ports/{VM}')[0] == 204
        assert simulator.topology()['nat'] == {}


def test_a_state_file_with_only_hosts_opens(tmp_path, midonet):
    host = midonet.add_host()
    with contextlib.closing(sqlite3.connect(tmp_path / 'state')) as db, db:
        db.execute(
            'CREATE TABLE objects (kind, key, value, PRIMARY KEY (kind, key))'
        )
        row = ('host', host['id'], json.dumps(host))
        db.execute('INSERT INTO objects VALUES (?, ?, ?)', row)
    with running(state_file=str(tmp_path / 'state')) as (_, api):
        assert api.session.send('GET', f'/hosts/{host["id"]}/ports') == (
            200,
            [],
        )


def test_a_write_costs_the_same_with_many_ports(
    simulator, api, host, monkeypatch
):
    """Count the lines that run, which a busy machine does not change."""
    lines = []
    handle = simulator.api.handle

    def trace(frame, event, arg):
        lines.append(event)
        return trace

    def traced_handle(request):
        previous = sys.gettrace()
        sys.settrace(trace)
        try:
            return handle(request)
        finally:
            sys.settrace(previous)

    def cost():
        lines.clear()
        with monkeypatch.context() as patch:
            patch.setitem(simulator.web.apis, '/midonet-api', traced_handle)
            api.add_port(OTHER_PORT, '192.0.2.12', security_groups=[GROUP])
            assert api.bind(host, OTHER_PORT) == 201
            assert api.put(OTHER_PORT, name='renamed') == 200
            assert api.put(FLOATING_IP, port_id=OTHER_PORT) == 200
            assert api.put(SUBNET) == 200
            assert api.delete(OTHER_PORT) == 204
        assert api.put(FLOATING_IP) == 200
        return len(lines)

    api.post('security_groups', GROUP)
    api.add_router()
    api.add_floating_ip()
    # The first round fills Python's caches.
    cost()
    with_few = cost()
    for number in range(100, 250):
        port_id = neutron_api.make_id(number)
        api.add_port(port_id, f'192.0.2.{number}', security_groups=[GROUP])
        api.bind(host, port_id)
    assert 0 < cost() < with_few + 100
