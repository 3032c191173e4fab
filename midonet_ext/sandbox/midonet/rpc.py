# SPDX-License-Identifier: Apache-2.0
"""The simulator's topology RPC, which serves only hosts."""

import collections
import contextlib
import dataclasses
import math
import queue
import selectors
import socketserver
import time

from midonet_ext.cluster import framing
from midonet_ext.cluster import topology_pb2 as pb
from midonet_ext.common import http_errors
from midonet_ext.sandbox.midonet import storage
from midonet_ext.sandbox.simulation import faults as simulated_faults

_RING_SIZE = 16384
_SESSION_LIFETIME = 180
_POLL_INTERVAL = 0.02
_ALL_HOSTS = 'all'


class _CloseConnection(Exception):
    """Raised to send what is queued, and then close the connection."""


@dataclasses.dataclass
class _Session:
    """A client's subscriptions and its latest responses.

    A session outlives its connection for a while, so that the client can
    resume it. Hold the storage's lock to use it.
    """

    ring: collections.deque[bytes] = dataclasses.field(
        default_factory=lambda: collections.deque(maxlen=_RING_SIZE)
    )
    next_seqno: int = 0
    # The id of the subscribing request, by host id or _ALL_HOSTS.
    subscriptions: dict[str, pb.Uuid] = dataclasses.field(default_factory=dict)
    outbox: queue.SimpleQueue[bytes] | None = None
    expires_at: float = math.inf

    def send(self, response: pb.Response) -> None:
        response.seqno = self.next_seqno
        self.next_seqno += 1
        self.ring.append(framing.encode(response))
        if self.outbox:
            self.outbox.put(self.ring[-1])


class Server(socketserver.ThreadingTCPServer):
    """Serves the topology RPC on loopback, with a thread per connection."""

    allow_reuse_address = True
    daemon_threads = True

    def __init__(
        self,
        port: int,
        store: storage.Storage,
        faults: simulated_faults.Faults,
    ) -> None:
        super().__init__(('127.0.0.1', port), _Handler)
        self.store = store
        self.faults = faults
        self.sessions: dict[str, _Session] = {}
        store.host_watchers.append(self._send_to_subscribers)

    def forget_expired_sessions(self) -> None:
        now = time.monotonic()
        self.sessions = {
            key: s for key, s in self.sessions.items() if s.expires_at > now
        }

    def _send_to_subscribers(
        self, host_id: str, host: storage.StoredHost | None
    ) -> None:
        for session in self.sessions.values():
            for key in _ALL_HOSTS, host_id:
                if key in session.subscriptions:
                    request_id = session.subscriptions[key]
                    session.send(_host_update(request_id, host_id, host))


class _Handler(socketserver.BaseRequestHandler):
    server: Server

    def setup(self) -> None:
        self._session: _Session | None = None
        self._outbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def handle(self) -> None:
        with contextlib.suppress(OSError, http_errors.Malformed):
            try:
                self._serve()
            except _CloseConnection:
                self._flush()

    def finish(self) -> None:
        with self.server.store.lock:
            if self._session:
                self._session.outbox = None
                self._session.expires_at = min(
                    self._session.expires_at,
                    time.monotonic() + _SESSION_LIFETIME,
                )

    def _serve(self) -> None:
        decoder = framing.Decoder(pb.Request)
        with selectors.DefaultSelector() as selector:
            selector.register(self.request, selectors.EVENT_READ)
            while self.server.faults.rpc != 'down':
                if self.server.faults.rpc == 'silent':
                    time.sleep(_POLL_INTERVAL)
                    continue
                self._flush()
                if not selector.select(_POLL_INTERVAL):
                    continue
                data = self.request.recv(65536)
                if not data:
                    return
                for request in decoder.feed(data):
                    with self.server.store.lock:
                        self._answer(request)

    def _flush(self) -> None:
        frames = [self._outbox.get() for _ in range(self._outbox.qsize())]
        if frames:
            self.request.sendall(b''.join(frames))

    def _answer(self, request: pb.Request) -> None:
        kind = request.WhichOneof('kind')
        self.server.faults.requests[f'RPC {kind}'] += 1
        session = self._session
        if session is None:
            if kind == 'handshake':
                self._attach(request.handshake)
        elif kind == 'bye':
            session.expires_at = 0
            self.server.forget_expired_sessions()
            raise _CloseConnection
        elif kind == 'unsubscribe':
            if request.unsubscribe.type == pb.HOST:
                session.subscriptions.pop(_target(request.unsubscribe), None)
            session.send(_reply(pb.Response.ACK, request.unsubscribe.req_id))
        elif kind == 'get' and request.get.type != pb.HOST:
            session.send(_reply(pb.Response.NACK, request.get.req_id))
        elif kind == 'get' and request.get.subscribe:
            self._subscribe(session, request.get)
        elif kind == 'get':
            session.send(self._get(request.get))

    def _attach(self, hello: pb.Request.Handshake) -> None:
        self.server.forget_expired_sessions()
        key = framing.from_wire(hello.cnxn_id)
        session = self.server.sessions.get(key) or _Session()
        missed = session.next_seqno - hello.seqno
        refused = session.outbox or not 0 <= missed <= len(session.ring)
        answer = pb.Response.NACK if refused else pb.Response.ACK
        self._outbox.put(framing.encode(_reply(answer, hello.req_id)))
        if refused:
            raise _CloseConnection
        for frame in list(session.ring)[len(session.ring) - missed :]:
            self._outbox.put(frame)
        session.outbox, session.expires_at = self._outbox, math.inf
        self._session = self.server.sessions[key] = session

    def _get(self, get: pb.Request.Get) -> pb.Response:
        hosts = self.server.store.hosts
        target = _target(get)
        if target == _ALL_HOSTS:
            reply = _reply(pb.Response.SNAPSHOT, get.req_id)
            reply.obj_type = pb.HOST
            reply.snapshot.SetInParent()
            reply.snapshot.obj_ids.extend(map(framing.to_wire, hosts))
            return reply
        if target in hosts:
            return _host_update(get.req_id, target, hosts[target])
        return _not_found(pb.Response.NACK, get.req_id)

    def _subscribe(self, session: _Session, get: pb.Request.Get) -> None:
        hosts = self.server.store.hosts
        target = _target(get)
        if target in session.subscriptions:
            reply = _reply(pb.Response.REDIRECT, get.req_id)
            original = session.subscriptions[target]
            reply.redirect.original_req_id.CopyFrom(original)
            session.send(reply)
            return
        session.send(_reply(pb.Response.ACK, get.req_id))
        if target != _ALL_HOSTS and target not in hosts:
            session.send(_not_found(pb.Response.ERROR, get.req_id))
            return
        session.subscriptions[target] = get.req_id
        for host_id in hosts if target == _ALL_HOSTS else [target]:
            session.send(_host_update(get.req_id, host_id, hosts[host_id]))


def _target(request: pb.Request.Get | pb.Request.Unsubscribe) -> str:
    if request.HasField('id'):
        return framing.from_wire(request.id)
    return _ALL_HOSTS


def _reply(kind: pb.Response.Type, request_id: pb.Uuid) -> pb.Response:
    return pb.Response(type=kind, req_id=request_id)


def _not_found(kind: pb.Response.Type, request_id: pb.Uuid) -> pb.Response:
    reply = _reply(kind, request_id)
    reply.info.msg = 'not found'
    return reply


def _host_update(
    request_id: pb.Uuid, host_id: str, host: storage.StoredHost | None
) -> pb.Response:
    kind = pb.Response.UPDATE if host else pb.Response.DELETION
    reply = _reply(kind, request_id)
    reply.obj_type = pb.HOST
    reply.obj_id.CopyFrom(framing.to_wire(host_id))
    if host:
        name = host['name'].encode(errors='replace').decode()
        reply.update.host.CopyFrom(pb.Host(id=reply.obj_id, name=name))
    return reply
