# SPDX-License-Identifier: Apache-2.0
"""The simulators' HTTP server, which also injects their faults."""

from collections.abc import Callable, Mapping
import contextlib
import http.server
import json
import socket
import socketserver
import ssl
import time
import urllib.parse

from midonet_ext.sandbox.simulation import faults as simulated_faults
from midonet_ext.sandbox.simulation import messages

Api = Callable[[messages.Request], messages.Reply]

_MAX_BODY_SIZE = 64 * 1024 * 1024


# Not ThreadingHTTPServer: importing Neutron first leaves it with eventlet's
# threads, which never run.
class Server(socketserver.ThreadingTCPServer):
    """Serves simulated APIs on loopback, with a thread per connection."""

    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = socket.SOMAXCONN

    def __init__(
        self,
        port: int,
        apis: Mapping[str, Api],
        faults: simulated_faults.Faults,
        tls: ssl.SSLContext | None = None,
    ) -> None:
        """Take APIs by their roots. Faults apply to the first one only."""
        super().__init__(('127.0.0.1', port), _Handler)
        self.apis = apis
        self.faults = faults
        if tls:
            self.socket = tls.wrap_socket(
                self.socket, server_side=True, do_handshake_on_connect=False
            )


class _Handler(http.server.BaseHTTPRequestHandler):
    server: Server
    protocol_version = 'HTTP/1.1'
    disable_nagle_algorithm = True
    # MidoNet closes idle connections.
    timeout = 30

    def handle(self) -> None:
        # Clients give up, and are killed.
        with contextlib.suppress(OSError):
            super().handle()

    def log_message(self, format: str, *args: object) -> None:
        """Requests are counted, not logged."""

    def _serve(self) -> None:
        length = self.headers.get('Content-Length', '0')
        if not length.isdecimal() or int(length) > _MAX_BODY_SIZE:
            self.send_error(400)
            return
        body = self.rfile.read(int(length))
        if len(body) < int(length):
            return
        url, apis = urllib.parse.urlsplit(self.path), self.server.apis
        root = next(filter(url.path.startswith, apis), '')
        request = messages.Request(
            self.command,
            url.path.rstrip('/').removeprefix(root),
            f'http://{self.headers["Host"]}{root}',
            self.headers,
            body,
            dict(urllib.parse.parse_qsl(url.query)),
        )
        fault = None
        try:
            if not root:
                raise messages.Failure(404)
            if root == next(iter(apis)):
                fault = self.server.faults.action_for(
                    request.method, request.path, body
                )
            reply = self._answer(apis[root], request, fault)
        except messages.Failure as failure:
            reply = failure.reply
        self._send(reply, fault)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _serve

    def _answer(
        self, api: Api, request: messages.Request, fault: str | int | None
    ) -> messages.Reply:
        if isinstance(fault, int):
            raise messages.Failure(fault, 'A simulated fault.')
        if fault == simulated_faults.NOT_JSON:
            return messages.Reply(200, b'<html>\xff Welcome!', 'text/html')
        return api(request)

    def _send(self, reply: messages.Reply, fault: str | int | None) -> None:
        if fault == simulated_faults.DROP_REPLY:
            self.close_connection = True
            return
        body = reply.body
        if not isinstance(body, bytes):
            body = b'' if body is None else json.dumps(body).encode()
        self.send_response(reply.status)
        for name, value in reply.headers.items():
            self.send_header(name, value)
        if body:
            self.send_header('Content-Type', reply.content_type)
        self.send_header('Content-Length', str(len(body)))
        self.end_headers()
        if fault == simulated_faults.TRUNCATE:
            self.close_connection = True
            self.wfile.write(body[: len(body) // 2])
        elif fault == simulated_faults.TRICKLE:
            for byte in body:
                self.wfile.write(bytes([byte]))
                time.sleep(0.1)
        else:
            self.wfile.write(body)
