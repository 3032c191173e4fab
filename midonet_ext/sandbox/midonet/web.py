# SPDX-License-Identifier: Apache-2.0
"""The simulator's HTTP server, where REST faults strike."""

import contextlib
import http.server
import json
import socket
import socketserver
import time
from typing import Any
import urllib.parse

from midonet_ext.sandbox.midonet import control
from midonet_ext.sandbox.midonet import faults as simulated_faults
from midonet_ext.sandbox.midonet import messages
from midonet_ext.sandbox.midonet import rest

ROOT = '/midonet-api'
_MAX_BODY_SIZE = 64 * 1024 * 1024


# Not ThreadingHTTPServer: importing Neutron first leaves it with eventlet's
# threads, which never run.
class Server(socketserver.ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = socket.SOMAXCONN

    def __init__(
        self,
        port: int,
        api: rest.RestApi,
        controls: control.ControlApi,
        faults: simulated_faults.Faults,
    ) -> None:
        super().__init__(('127.0.0.1', port), _Handler)
        self.api = api
        self.controls = controls
        self.faults = faults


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

    def log_message(self, format: str, *args: Any) -> None:
        """Requests are counted, not logged."""

    def _serve(self) -> None:
        length = self.headers.get('Content-Length', '0')
        if not length.isdecimal() or int(length) > _MAX_BODY_SIZE:
            self.send_error(400)
            return
        body = self.rfile.read(int(length))
        if len(body) < int(length):
            return
        path = urllib.parse.urlsplit(self.path).path.rstrip('/')
        root = control.ROOT if path.startswith(control.ROOT) else ROOT
        base = f'http://{self.headers["Host"]}{root}'
        request = messages.Request(
            self.command, path.removeprefix(root), base, self.headers, body
        )
        fault = None
        try:
            if root == control.ROOT:
                reply = self.server.controls.handle(request)
            elif not path.startswith(ROOT):
                raise messages.Failure(404)
            else:
                fault = self.server.faults.action_for(
                    request.method, request.path, body
                )
                reply = self._answer(request, fault)
        except messages.Failure as failure:
            reply = failure.reply
        self._send(reply, fault)

    do_GET = do_POST = do_PUT = do_DELETE = _serve

    def _answer(
        self, request: messages.Request, fault: str | int | None
    ) -> messages.Reply:
        if isinstance(fault, int):
            raise messages.Failure(fault, 'A simulated fault.')
        if fault == simulated_faults.RUBBISH:
            return messages.Reply(200, b'<html>\xff Welcome!', 'text/html')
        return self.server.api.handle(request)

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
