# SPDX-License-Identifier: Apache-2.0
import contextlib
import socket
import threading

import pytest

from midonet_ext.cluster import framing
from midonet_ext.cluster import topology
from midonet_ext.cluster import topology_pb2 as pb
from midonet_ext.common import http_errors
from midonet_ext.tests import support


@pytest.fixture
def address(simulator):
    return simulator.rpc.server_address


@contextlib.contextmanager
def scripted_server(answer):
    """Serve one connection; ``answer`` maps the requests read to bytes."""

    def serve():
        connection, _ = listener.accept()
        decoder = framing.Decoder(pb.Request)
        with connection, contextlib.suppress(OSError):
            while data := connection.recv(65536):
                connection.sendall(answer(decoder.feed(data)))

    with socket.create_server(('127.0.0.1', 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield listener.getsockname()


def changes_until(client, host_id):
    def probe():
        changes = client.changes(0.1)
        return host_id in changes and changes

    return support.eventually(probe)


def test_snapshot_and_pipelined_gets(address, midonet):
    names = {h['id']: h['name'] for h in midonet.add_hosts([{}] * 600)}
    missing = support.new_id()
    with topology.connect(*address) as client:
        assert client.host_ids() == set(names)
        assert client.host_names([missing, *names]) == {missing: None, **names}


def test_replies_may_come_in_any_order():
    held = []

    def answer(requests):
        if requests[0].HasField('handshake'):
            hello = requests[0].handshake
            return framing.encode(pb.Response(type='ACK', req_id=hello.req_id))
        held.extend(r.get for r in requests if r.HasField('get'))
        return b''.join(
            framing.encode(
                pb.Response(
                    type='UPDATE',
                    req_id=get.req_id,
                    update={'host': {'name': framing.from_wire(get.id)[:8]}},
                )
            )
            for get in (held[::-1] if len(held) == 3 else ())
        )

    ids = [support.new_id() for _ in range(3)]
    with scripted_server(answer) as peer, topology.connect(*peer) as client:
        assert client.host_names(ids) == {each: each[:8] for each in ids}


def test_a_subscription_reports_old_new_and_deleted_hosts(address, midonet):
    old = midonet.add_host(name='old')['id']
    with topology.connect(*address) as client:
        client.subscribe()
        assert changes_until(client, old) == {old: 'old'}
        new = midonet.add_host(name='new')['id']
        assert changes_until(client, new) == {new: 'new'}
        midonet.delete_host(old)
        assert changes_until(client, old) == {old: None}


def test_bye_ends_the_session(address, simulator):
    with topology.connect(*address):
        assert len(simulator.rpc.sessions) == 1
    assert support.eventually(lambda: not simulator.rpc.sessions)


def test_a_quiet_peer_is_probed_and_kept(address, midonet, skip_time):
    with topology.connect(*address) as client:
        client.subscribe()
        skip_time(2 * topology.TIMEOUT)
        assert client.changes(0) == {}
    assert midonet.report()['requests']['RPC unsubscribe'] == 1


@pytest.mark.parametrize('mode', ['silent', 'down'])
def test_a_lost_peer_is_noticed(address, midonet, mode):
    with topology.connect(*address, timeout=1) as client:
        client.subscribe()
        midonet.set_faults(rpc=mode)
        with pytest.raises(http_errors.Unreachable):
            support.eventually(lambda: client.changes(0.1))


@pytest.mark.parametrize(
    'reply',
    [b'\xff\xff\xff\x7f', b'\x03abc', b'HTTP/1.1 400 Bad\r\n\r\n', b''],
)
def test_another_protocol_fails_cleanly(reply):
    with (
        scripted_server(lambda requests: reply) as peer,
        pytest.raises(http_errors.RemoteError),
        topology.connect(*peer, timeout=0.2),
    ):
        pass
