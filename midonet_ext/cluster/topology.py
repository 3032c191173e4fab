# SPDX-License-Identifier: Apache-2.0
"""A client of the cluster's topology RPC, which tells which hosts exist."""

from collections.abc import Iterable, Iterator, Sequence
import contextlib
import selectors
import socket
import time
import uuid

from midonet_ext.cluster import framing
from midonet_ext.cluster import model
from midonet_ext.cluster import topology_pb2 as pb
from midonet_ext.common import http_errors

TIMEOUT = 5.0
# Requests in flight. Their replies must fit the socket's buffers and the
# server's ring of 16,384 messages.
_WINDOW = 256

# Each host's name, or None for one that no longer exists.
HostChanges = dict[str, str | None]


@contextlib.contextmanager
def connect(
    host: str, port: int, timeout: float = TIMEOUT
) -> Iterator['TopologyClient']:
    """Open a new session. Every failure is a RemoteError.

    Sessions are never resumed: the server answers an expired one with an
    empty session, and does not say so.
    """
    with _network_errors(f'{host}:{port}'):
        connection = socket.create_connection((host, port), timeout)
    with connection, selectors.DefaultSelector() as selector:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        selector.register(connection, selectors.EVENT_READ)
        client = TopologyClient(
            connection, selector, f'{host}:{port}', timeout
        )
        client.handshake()
        try:
            yield client
        finally:
            client.end_session()


class TopologyClient:
    """One session of the topology RPC, for one thread. See connect()."""

    def __init__(
        self,
        connection: socket.socket,
        selector: selectors.BaseSelector,
        peer: str,
        timeout: float,
    ) -> None:
        self._connection = connection
        self._selector = selector
        self._peer = peer
        self._timeout = timeout
        self._decoder = framing.Decoder(pb.Response)
        self._heard_at = time.monotonic()
        self._awaited: set[str] = set()
        self._replies: dict[str, pb.Response] = {}
        self._subscription: str | None = None
        self._changes: HostChanges = {}

    def handshake(self) -> None:
        hello = pb.Request.Handshake(req_id=_new_id(), cnxn_id=_new_id())
        self._call(pb.Request(handshake=hello), pb.Response.ACK)

    def end_session(self) -> None:
        """Spare the server from keeping the session for three minutes."""
        bye = pb.Request(bye=pb.Request.Bye(req_id=_new_id()))
        with contextlib.suppress(http_errors.RemoteError):
            self._send([bye])

    def host_ids(self) -> set[str]:
        reply = self._call(_get_hosts(), pb.Response.SNAPSHOT)
        if not reply.HasField('snapshot'):
            raise http_errors.Malformed('a snapshot has no content')
        return set(map(framing.from_wire, reply.snapshot.obj_ids))

    def host_names(self, host_ids: Iterable[str]) -> HostChanges:
        names: HostChanges = {}
        ids = list(host_ids)
        for start in range(0, len(ids), _WINDOW):
            batch = ids[start : start + _WINDOW]
            replies = self._exchange([_get_hosts(each) for each in batch])
            for host_id, reply in zip(batch, replies, strict=True):
                if reply.type == pb.Response.NACK:
                    names[host_id] = None
                else:
                    _expect(reply, pb.Response.UPDATE)
                    names[host_id] = _name(reply, host_id)
        return names

    def subscribe(self) -> None:
        """From now on, changes() reports every host, then what changes."""
        request = _get_hosts()
        request.get.subscribe = True
        self._subscription = _request_id(request)
        self._call(request, pb.Response.ACK)

    def changes(self, wait: float) -> HostChanges:
        """Return the changes so far, after waiting for some if need be."""
        if not self._changes:
            self._receive(wait)
        if time.monotonic() - self._heard_at > self._timeout:
            self._probe()
        changes, self._changes = self._changes, {}
        return changes

    def _probe(self) -> None:
        # The protocol has no ping. Ending a subscription that was never made
        # is acknowledged, and costs the cluster no storage read.
        idle = pb.Request.Unsubscribe(req_id=_new_id(), type=pb.TUNNEL_ZONE)
        self._call(pb.Request(unsubscribe=idle), pb.Response.ACK)

    def _call(self, request: pb.Request, expected: int) -> pb.Response:
        (reply,) = self._exchange([request])
        _expect(reply, expected)
        return reply

    def _exchange(self, requests: Sequence[pb.Request]) -> list[pb.Response]:
        """Send all, then collect the replies, which come in any order."""
        ids = [_request_id(request) for request in requests]
        self._awaited = set(ids)
        self._send(requests)
        # A reply may queue behind a subscription's first, large, batch.
        give_up_at = time.monotonic() + 6 * self._timeout
        while self._awaited:
            heard = self._receive(self._timeout)
            if not heard or time.monotonic() > give_up_at:
                raise http_errors.Unreachable(
                    f'no answer from {self._peer} (timed out)'
                )
        return [self._replies.pop(request_id) for request_id in ids]

    def _send(self, requests: Iterable[pb.Request]) -> None:
        with _network_errors(self._peer):
            self._connection.sendall(b''.join(map(framing.encode, requests)))

    def _receive(self, wait: float) -> bool:
        if not self._selector.select(wait):
            return False
        with _network_errors(self._peer):
            data = self._connection.recv(1024 * 1024)
        if not data:
            raise http_errors.Unreachable(
                f'{self._peer} closed the connection'
            )
        for response in self._decoder.feed(data):
            self._heard_at = time.monotonic()
            self._dispatch(response)
        return True

    def _dispatch(self, response: pb.Response) -> None:
        request_id = framing.from_wire(response.req_id)
        subscribed = request_id == self._subscription
        if subscribed and response.HasField('obj_id'):
            host_id = framing.from_wire(response.obj_id)
            if response.type == pb.Response.UPDATE:
                self._changes[host_id] = _name(response, host_id)
                return
            if response.type == pb.Response.DELETION:
                self._changes[host_id] = None
                return
        if request_id in self._awaited:
            self._awaited.remove(request_id)
            self._replies[request_id] = response
        elif subscribed:
            raise http_errors.Malformed('the cluster ended the subscription')


@contextlib.contextmanager
def _network_errors(peer: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise http_errors.Unreachable(
            f'no answer from {peer} ({error.strerror or error})'
        ) from None


def _new_id() -> pb.Uuid:
    return framing.to_wire(str(uuid.uuid4()))


def _request_id(request: pb.Request) -> str:
    content = getattr(request, str(request.WhichOneof('kind')))
    return framing.from_wire(content.req_id)


def _get_hosts(host_id: str | None = None) -> pb.Request:
    only = framing.to_wire(host_id) if host_id else None
    return pb.Request(
        get=pb.Request.Get(req_id=_new_id(), type=pb.HOST, id=only)
    )


def _name(response: pb.Response, host_id: str) -> str:
    return model.host_name(response.update.host.name, host_id)


def _expect(reply: pb.Response, expected: int) -> None:
    if reply.type != expected:
        name = pb.Response.Type.Name
        raise http_errors.Malformed(
            f'the cluster answered {name(reply.type)}, not {name(expected)}'
        )
