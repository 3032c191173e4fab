# SPDX-License-Identifier: Apache-2.0
"""Web servers in VMs, and their clients."""

import collections
import contextlib
import http.client
import socket
import threading

from midonet_ext.tests import support

PORT = 8080


class Website:
    """It answers with its name, and sets a cookie at /login."""

    def __init__(self, vm, name):
        self.name, self.address = name, vm.address
        self.health = 200
        self.requests = []
        self._listener = vm.socket('::')
        self._listener.bind(('::', PORT))
        self._listener.listen(1024)
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        while self._listener.fileno() >= 0:
            with contextlib.suppress(OSError):
                link, _ = self._listener.accept()
                threading.Thread(
                    target=self._answer, args=[link], daemon=True
                ).start()

    def _answer(self, link):
        with contextlib.suppress(OSError), link, link.makefile('rb') as lines:
            head = b''
            while (line := lines.readline()).strip():
                head += line
            self.requests.append(head)
            status = self.health if b' /health' in head else 200
            cookie = f'Set-Cookie: sid={"x" * 80}{support.new_id()}\r\n'
            link.sendall(
                f'HTTP/1.1 {status} X\r\nConnection: close\r\n'
                f'{cookie if b" /login" in head else ""}'
                f'Content-Length: {len(self.name)}\r\n\r\n{self.name}'.encode()
            )


class Browser:
    def __init__(self, vm, vip):
        self._vm = vm
        self._target = vip['address'], vip['protocol_port']
        self.cookies = {}

    def connect(self, timeout=10):
        connection = http.client.HTTPConnection(*self._target)
        connection.sock = self._vm.socket(self._target[0], socket.SOCK_STREAM)
        connection.sock.settimeout(timeout)
        connection.sock.connect(self._target)
        connection.auto_open = False
        return connection

    def ask(self, connection, path='/'):
        cookies = '; '.join(map('='.join, self.cookies.items()))
        connection.request('GET', path, headers={'Cookie': cookies})
        response = connection.getresponse()
        for header in response.headers.get_all('Set-Cookie', ()):
            name, _, value = header.partition(';')[0].partition('=')
            self.cookies[name] = value
        body = response.read().decode()
        return body if response.status == 200 else response.status

    def get(self, path='/', timeout=10):
        """Return the member's name, an error's status, or None."""
        try:
            with contextlib.closing(self.connect(timeout)) as connection:
                return self.ask(connection, path)
        except (OSError, http.client.HTTPException):
            return None

    def tally(self, count=12):
        return collections.Counter(self.get() for _ in range(count))

    def wait(self):
        support.eventually(lambda: isinstance(self.get(timeout=1), str), 120)


class Load:
    """Steady requests, on new connections and on one that is kept open."""

    def __init__(self, browser):
        self.served, self.failures = 0, []
        self._browser = browser
        self._done = threading.Event()
        self._threads = [
            threading.Thread(target=self._run, args=[keeps])
            for keeps in (False, True)
        ]

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        self.wait_for_traffic()
        return self

    def __exit__(self, *error):
        self._done.set()
        for thread in self._threads:
            thread.join()
        assert self.failures == []

    def wait_for_traffic(self):
        goal = self.served + 20
        support.eventually(lambda: self.served > goal or self.failures)

    def _run(self, keeps):
        connection = None
        while not self._done.wait(0.01):
            try:
                if not (connection and connection.sock):
                    connection = self._browser.connect()
                answer = self._browser.ask(connection)
                assert isinstance(answer, str), answer
                self.served += 1
                if not keeps:
                    connection.close()
            except Exception as error:
                self.failures.append(repr(error))
                connection = None
