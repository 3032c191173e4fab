# SPDX-License-Identifier: Apache-2.0
"""A bare HTTP client, which sends only the headers that it is given."""

import base64
import http.client
import json


class RestSession:
    def __init__(self, simulator, password):
        host, port = simulator.web.server_address
        self.base = f'http://{host}:{port}/midonet-api'
        self._connection = http.client.HTTPConnection(host, port, timeout=30)
        basic = base64.b64encode(f'admin:{password}'.encode()).decode()
        self._headers = {'Authorization': f'Basic {basic}'}
        _, token = self.send('POST', '/login')
        self._headers = {'X-Auth-Token': token['key']}

    def close(self):
        self._connection.close()

    def send(self, method, path, body=None, content_type=None, accept='*/*'):
        """Return the status and the reply. A text body is sent as it is."""
        types = {'Content-Type': content_type, 'Accept': accept}
        headers = self._headers | {k: v for k, v in types.items() if v}
        if not isinstance(body, str | None):
            body = json.dumps(body)
        self._connection.request(method, f'/midonet-api{path}', body, headers)
        response = self._connection.getresponse()
        self.reply_headers = response.headers
        text = response.read().decode().replace(self.base, 'BASE')
        return response.status, json.loads(text or 'null')
