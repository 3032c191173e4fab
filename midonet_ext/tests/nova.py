# SPDX-License-Identifier: Apache-2.0
"""A server that takes the events which Neutron sends to Nova."""

import contextlib

# Eventlet, which Neutron imports, replaces the attribute "http.server".
from http.server import BaseHTTPRequestHandler
from http.server import ThreadingHTTPServer
import json
import threading

from midonet_ext.tests import support


class Listener(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(('127.0.0.1', 0), _Handler)
        self.events = []

    @property
    def settings(self):
        """The options that make Neutron send its events here."""
        return {
            'DEFAULT': {
                'notify_nova_on_port_status_changes': True,
                'send_events_interval': 1,
            },
            'nova': {
                'auth_type': 'none',
                'endpoint': f'http://127.0.0.1:{self.server_port}/v2.1',
            },
        }

    def count(self, port, name='network-vif-plugged'):
        return sum((e['tag'], e['name']) == (port, name) for e in self.events)

    def wait_for(self, port, count, name='network-vif-plugged'):
        support.eventually(lambda: self.count(port, name) >= count)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers['Content-Length']))
        events = json.loads(body)['events']
        self.server.events += events
        self.send_response(200)
        self.end_headers()
        reply = {'events': [{**event, 'code': 200} for event in events]}
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *args):
        """Keep the tests' output clean."""


@contextlib.contextmanager
def listening():
    with Listener() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
