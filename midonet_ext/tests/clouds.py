# SPDX-License-Identifier: Apache-2.0
"""A running sandbox, as tests and benchmarks drive it."""

import contextlib
import json
import re
import shlex
import subprocess
import sys

import psutil
import requests
import sqlalchemy as sa

from midonet_ext.cluster import rest
from midonet_ext.common import http
from midonet_ext.sandbox import deployment
from midonet_ext.sandbox import layout
from midonet_ext.sandbox import production
from midonet_ext.sandbox.components import keystone
from midonet_ext.tests import support

MEMBER = {'X-User-Id': 'u', 'X-Project-Id': 'p', 'X-Roles': 'member,reader'}
_CAUSAL = {'init_command': 'SET SESSION wsrep_sync_wait = 7'}
# Our frames in a traceback of Neutron's own processing of a router.
_PASSED_THROUGH = re.compile(
    r'/midonet_ext/agent/l3/agent.py", line \d+, in _process_router_.*\n'
    r'.* super\(\)\._process_router_'
)
_SHELLS = {
    'neutron': 'neutronclient.shell',
    'openstack': 'openstackclient.shell',
}


@contextlib.contextmanager
def running(directory, midonet=None, **options):
    """``midonet`` holds options of that section."""
    if options.get('database') == 'mariadb':
        support.require_program('mariadbd')
    if options.get('database') == 'galera':
        for program in 'mariadbd', 'mariadb-backup', 'haproxy':
            support.require_program(program)
    if options.get('nodes'):
        support.require_root()
        for program in 'mariadbd', 'rabbitmq-server', 'nft', 'keepalived':
            support.require_program(program)
    if options.get('production'):
        for program in production.PROGRAMS:
            support.require_program(program)
    settings = options.pop('settings', {})
    if midonet:
        settings['midonet'] = midonet
    options = layout.Options(**{'hosts': 0, **options}, settings=settings)
    sandbox = deployment.Sandbox.up(directory, options)
    try:
        with sandbox.network():
            yield Cloud(sandbox)
    finally:
        sandbox.down(kill=True)


class Cloud:
    def __init__(self, sandbox):
        self.sandbox = sandbox
        self.layout = sandbox.layout
        self.midonet = sandbox.midonet
        self.engine = sa.create_engine(
            self.layout.database_url,
            poolclass=sa.NullPool,
            pool_reset_on_return=None,
            connect_args=_CAUSAL if self.layout.options.has_galera else {},
        )
        self.endpoint = http.RestEndpoint(
            self.layout.midonet_uri, 'admin', self.layout.password
        )
        self.cluster = rest.RestClient(self.endpoint)
        self.headers = {}
        if self.layout.options.has_keystone:
            with keystone.connect(keystone.credentials(self.layout)) as admin:
                self.headers['X-Auth-Token'] = admin.auth_token
        self._log_offsets = {}

    def request(self, method, path, body=None, headers=None, **query):
        """A new connection each time, so that all API workers get some."""
        if not path.startswith('http'):
            path = f'{self.layout.url("neutron")}/v2.0{path}'
        with requests.Session() as session:
            session.trust_env = False
            return session.request(
                method,
                path,
                json=body,
                params=query,
                headers={**self.headers, **(headers or {})},
                timeout=300,
            )

    def call(self, method, path, body=None, **query):
        response = self.request(method, path, body, **query)
        assert response.ok, response.text
        return response.json() if response.content else None

    def agents(self, **query):
        return self.call('GET', '/agents', **query)['agents']

    def agent(self, agent_id):
        return self.call('GET', f'/agents/{agent_id}')['agent']

    def hosts(self, **query):
        return self.call('GET', '/midonet_hosts', **query)['midonet_hosts']

    def memberships(self, **query):
        reply = self.call('GET', '/agent_memberships', **query)
        return reply['agent_memberships']

    def membership(self, host_id):
        reply = self.call('GET', f'/agent_memberships/{host_id}')
        return reply['agent_membership']

    def admit(self, host_id, address, **kwargs):
        body = {'agent_membership': {'id': host_id, 'ip_address': address}}
        return self.request('POST', '/agent_memberships', body, **kwargs)

    def admit_all(self, addresses):
        items = [{'id': i, 'ip_address': address} for i, address in addresses]
        body = {'agent_memberships': items}
        return self.request('POST', '/agent_memberships', body)

    def remove(self, host_id, **kwargs):
        return self.request(
            'DELETE', f'/agent_memberships/{host_id}', **kwargs
        )

    def add_hosts(self, *hosts):
        """Register hosts, by name or in full, and wait for their agents."""
        added = self.midonet.add_hosts(
            [{'name': h} if isinstance(h, str) else h for h in hosts]
        )
        ids = [host['id'] for host in added]
        support.eventually(
            lambda: (
                set(ids)
                <= {row.id for row in self.sql('SELECT id FROM midonet_hosts')}
            ),
            timeout=120,
        )
        return ids

    def wait_for_address_index(self):
        unindexed = (
            'SELECT 1 FROM midonet_hosts '
            'WHERE indexed_digest != interfaces_digest LIMIT 1'
        )
        support.eventually(lambda: not self.sql(unindexed), 300)

    def wait_for(self, host_id, status='ACTIVE', timeout=60):
        support.eventually(
            lambda: self.membership(host_id)['status'] == status, timeout
        )

    def zone(self):
        (zone,) = (z for z in self.midonet.zones() if z['name'] == 'DEFAULT')
        return zone

    def entries(self):
        members = self.zone()['members']
        return sorted((each['hostId'], each['ipAddress']) for each in members)

    def sql(self, statement, **parameters):
        with self.engine.begin() as connection:
            result = connection.execute(sa.text(statement), parameters)
            return result.all() if result.returns_rows else None

    def patient_sql(self, statement):
        """Repeat a query until the database, which may be down, answers."""

        def attempt():
            with contextlib.suppress(sa.exc.DBAPIError):
                return [self.sql(statement)]

        return support.eventually(attempt, timeout=300)[0]

    def run(self, command, status=0):
        result = subprocess.run(
            shlex.split(command),
            env=self.sandbox.environment(),
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert result.returncode == status, result.stdout + result.stderr
        assert 'Traceback' not in result.stdout + result.stderr
        return result

    def shell(self, program, *commands, status=0):
        """Run a client's commands in one process, and return their lines.

        Each must end with ``status``. Failing ones give their errors' lines.
        """
        module = _SHELLS[program]
        script = (
            f'import logging, shlex, sys, {module}\n'
            'for command in sys.argv[1:]:\n'
            f'    if {module}.main(shlex.split(command)) != {status}:\n'
            '        sys.exit(command)\n'
            # Each run adds a handler, which would repeat later errors.
            '    logging.root.handlers.clear()\n'
        )
        command = shlex.join([sys.executable, '-c', script, *commands])
        result = self.run(command)
        return (result.stderr if status else result.stdout).splitlines()

    def run_json(self, command, status=0):
        return json.loads(self.run(f'{command} -f json', status).stdout)

    def workers(self, lease):
        """Map the processes of a leased worker to their services' names."""
        found = {}
        for record in self.layout.directory.glob('run/periodic-workers*.pid'):
            for process in self.sandbox.supervisor.processes(record.stem):
                with contextlib.suppress(psutil.NoSuchProcess):
                    if f'midonet {lease} worker' in ' '.join(
                        process.cmdline()
                    ):
                        found[process] = record.stem
        return found

    def active_worker(self, lease):
        def find():
            rows = self.patient_sql('SELECT name, holder FROM midonet_leases')
            pid = int(dict(rows).get(lease, ':0').rpartition(':')[2])
            return next((p for p in self.workers(lease) if p.pid == pid), None)

        return support.eventually(find, timeout=300)

    def log(self, name):
        path = self.sandbox.supervisor.log_file(name)
        return path.read_text(errors='replace')

    def check_logs(self):
        """Fail on any traceback or secret logged since the last check."""
        for path in sorted((self.layout.directory / 'log').iterdir()):
            text = path.read_text(errors='replace')
            new = text[self._log_offsets.get(path, 0) :]
            self._log_offsets[path] = len(text)
            found = new.find('Traceback')
            # On a busy machine, Neutron's agents log timed-out reports.
            is_ours = '/midonet_ext/' in _PASSED_THROUGH.sub('', new)
            if '-agent@' not in path.name or is_ours:
                excerpt = new[max(found - 500, 0) :][:20_000]
                assert found < 0, f'{path.name}:\n{excerpt}'
            assert self.layout.password not in new, path.name

    def excuse_logs(self, prefix=''):
        """Pass over the tracebacks that a test has caused on purpose."""
        for path in (self.layout.directory / 'log').glob(f'{prefix}*'):
            self._log_offsets[path] = len(path.read_text(errors='replace'))

    def delete_hosts(self):
        self.midonet.set_faults()
        for membership in self.memberships():
            self.remove(membership['id'])
        for host in self.midonet.hosts():
            self.midonet.delete_host(host['id'])

    def forget_departures(self):
        """A membership that was deleted early is watched for two minutes."""
        self.sql('DELETE FROM midonet_member_departures')

    def reset(self):
        self.delete_hosts()
        with self.engine.begin() as connection:
            if self.engine.name == 'sqlite':
                connection.exec_driver_sql('PRAGMA foreign_keys = ON')
            connection.exec_driver_sql('DELETE FROM agents')
        support.eventually(lambda: not self.agents())
