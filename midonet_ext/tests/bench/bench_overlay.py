# SPDX-License-Identifier: Apache-2.0
"""What the overlay costs the API, and how soon a change is in force."""

import contextlib
import functools
import ipaddress
import re
import statistics
import subprocess
import time

from neutron.db import models_v2
from neutron.db.port_security import models as security_models
from neutron_lib.db import standard_attr
import pytest
import sqlalchemy as sa

from midonet_ext.cluster import documents
from midonet_ext.overlay import marks
from midonet_ext.overlay import tables
from midonet_ext.tests import clouds
from midonet_ext.tests import overlays
from midonet_ext.tests import support
from midonet_ext.tests.bench import measuring

pytestmark = pytest.mark.timeout(3600)

QUOTAS = {'quotas': overlays.UNLIMITED}
STOCK = {
    'DEFAULT': {'core_plugin': 'ml2', 'service_plugins': 'router'},
    'ml2': {
        'mechanism_drivers': 'openvswitch',
        'extension_drivers': 'port_security',
    },
}
AUDITS_READS = re.compile(r'GET .*(/neutron/\w+|/ports/\*)$')
OF_THE_OVERLAY = re.compile(r'/neutron/|/ports')
IDLE_SECONDS = 40


@contextlib.contextmanager
def running(directory, settings=(), **options):
    settings = {**QUOTAS, **dict(settings)}
    with clouds.running(
        directory, database='mariadb', settings=settings, **options
    ) as cloud:
        yield overlays.Api(cloud)


class Fleet:
    """Writes ports straight into Neutron's tables, as the API is too slow.

    They are spread over 20 networks and 20 groups, and bound to 20 hosts. The
    hosts are down, which leaves out ML2's own work of making a port active.
    """

    def __init__(self, api):
        self.api, self.size = api, 0
        self.networks = [api.network('10.0.0.0/16') for _ in range(20)]
        self.groups = [api.security_group() for _ in range(20)]
        for group in self.groups:
            api.allow(group, protocol='tcp', remote_group_id=group)
        self.hosts = [api.host() for _ in range(20)]
        for host in self.hosts:
            api.cloud.midonet.update_host(host['id'], alive=False)
        support.eventually(lambda: not api.cloud.hosts(state='up'))
        self.live_host = api.host()['host']
        api.delivered()

    def add(self, count):
        numbers = range(self.size, self.size + count)
        self.size += count
        rows = [self._rows(number, support.new_id()) for number in numbers]
        with self.api.cloud.engine.begin() as connection:
            for model in rows[0]:
                connection.execute(sa.insert(model), [r[model] for r in rows])
            ids = (each[tables.Port]['id'] for each in rows)
            kind = documents.Kind.PORT
            marks.add(connection, (documents.Key(kind, i) for i in ids))

    def _rows(self, number, port):
        network, (subnet,) = self.networks[number % 20]
        of_port, attributes = {'port_id': port}, 1_000_000 * 1000 - number
        return {
            standard_attr.StandardAttribute: {
                'id': attributes,
                'resource_type': 'ports',
            },
            tables.Port: {
                'id': port,
                'standard_attr_id': attributes,
                'project_id': 'admin',
                'network_id': network,
                'mac_address': 'fa:00:00:' + number.to_bytes(3).hex(':'),
                'admin_state_up': True,
                'status': 'DOWN',
                'device_id': support.new_id(),
                'device_owner': 'compute:nova',
            },
            models_v2.IPAllocation: {
                **of_port,
                'ip_address': str(ipaddress.ip_address('10.0.1.0') + number),
                'subnet_id': subnet,
                'network_id': network,
            },
            tables.Binding: {
                **of_port,
                'host': self.hosts[number // 20 % 20]['host'],
                'vif_type': 'tap',
            },
            tables.GroupMember: {
                **of_port,
                'security_group_id': self.groups[number % 20],
            },
            security_models.PortSecurityBinding: {
                **of_port,
                'port_security_enabled': True,
            },
        }

    def fill(self, count):
        """Add ports, and return the seconds until the cluster has them."""
        self.add(count)
        started_at = time.monotonic()
        support.eventually(lambda: not self.api.backlog().size, 1800)
        return time.monotonic() - started_at

    def activate(self):
        """Return the seconds from a new, bound port's reply to ACTIVE."""
        port = self.api.port(self.networks[0][0], self.live_host)
        started_at = time.monotonic()
        query = "SELECT 1 FROM ports WHERE id = :id AND status = 'ACTIVE'"
        measuring.until(lambda: self.api.cloud.sql(query, id=port))
        return time.monotonic() - started_at

    def associations(self, count):
        """Return the seconds from each new floating IP's reply to ACTIVE."""
        api, (network, (subnet,)) = self.api, self.networks[0]
        public = api.public_network()
        router = api.router(public, subnet)
        api.wait_for_status('/routers', router)
        query = (
            "SELECT 1 FROM floatingips WHERE id = :id AND status = 'ACTIVE'"
        )
        times = []
        for port in [api.port(network) for _ in range(count)]:
            made = api.floating_ip(public, port)
            started_at = time.monotonic()
            measuring.until(functools.partial(api.cloud.sql, query, id=made))
            times.append(time.monotonic() - started_at)
        return times

    def take_over_and_rebuild(self):
        """Return the seconds that each command takes by itself."""
        cloud = self.api.cloud

        def timed(command):
            started_at = time.monotonic()
            subprocess.run(
                ['midonet-ext-manage', 'overlay', command],
                env=cloud.sandbox.environment(),
                capture_output=True,
                check=True,
            )
            return time.monotonic() - started_at

        cloud.sandbox.stop('periodic-workers')
        cloud.sql('DELETE FROM midonet_overlay_ledger')
        cloud.midonet.record_history(True)
        takeover = timed('adopt')
        assert cloud.midonet.history() == []
        cloud.midonet.record_history(False)
        cloud.midonet.wipe_topology()
        rebuild = timed('rebuild')
        assert len(cloud.midonet.topology()['bindings']) == self.size
        return {'A takeover': takeover, 'A rebuild': rebuild}

    def requests_for_a_port(self):
        """Take the fewest, as an audit may start at any time."""

        def count():
            return requests(self.api, OF_THE_OVERLAY.search)

        def settled():
            before = count()
            time.sleep(1)
            return count() == before and before

        counts = []
        for _ in range(3):
            before = support.eventually(settled, 600)
            self.activate()
            counts.append(support.eventually(settled, 600) - before)
        return min(counts)

    def activations_during_the_backlog(self):
        times = []
        while self.api.backlog().size > 500:
            times.append(self.activate())
            time.sleep(0.5)
        return times


def requests(api, is_counted):
    counts = api.cloud.midonet.report()['requests']
    return sum(count for route, count in counts.items() if is_counted(route))


def test_creating_a_port(tmp_path, figures):
    with (
        running(tmp_path / 'ours', overlay=True) as ours,
        running(tmp_path / 'stock', STOCK) as stock,
    ):

        def compare(title):
            def creator(api):
                network, _ = api.network('10.0.0.0/16')
                return lambda: api.port(network)

            contenders = {'ours': creator(ours), 'stock': creator(stock)}
            took = measuring.medians(contenders, 100)
            for name, seconds in took.items():
                figures.add(f'{title}, {name}', 1000 * seconds, 'ms')
            figures.add(title, took['ours'] / took['stock'], 'x', at_most=1.15)

        compare('Creating a port')
        ours.cloud.sandbox.stop('midonet', kill=True)
        compare('Creating a port, cluster down')


def test_a_large_cloud(tmp_path, figures):
    with running(tmp_path / 'small', overlay=True) as api:
        fleet = Fleet(api)
        fleet.fill(100)
        few = fleet.requests_for_a_port()
        figures.add('Requests for a port, among 100', few)
    with running(tmp_path / 'medium', overlay=True) as api:
        medium = Fleet(api).fill(1000)
        figures.add('Filling with 1,000 ports', medium, 's')
    with running(tmp_path / 'large', overlay=True) as api:
        fleet = Fleet(api)
        large = fleet.fill(10_000)
        figures.add(
            'Filling with 10,000 ports', large, 's', at_most=round(12 * medium)
        )
        times = [fleet.activate() for _ in range(30)]
        figures.add('To ACTIVE, median', statistics.median(times), 's')
        figures.add('To ACTIVE, worst of 30', max(times), 's', at_most=1)
        times = fleet.associations(30)
        figures.add('Floating IP, median', statistics.median(times), 's')
        figures.add('Floating IP, worst of 30', max(times), 's', at_most=1)
        many = fleet.requests_for_a_port()
        figures.add('Requests for a port, among 10,000', many, at_most=few)
        peak = measuring.peak_megabytes(api.cloud.active_worker('overlay'))
        figures.add('Peak memory', peak, 'MB', at_most=500)

        api.cloud.midonet.set_faults({'action': 503})
        fleet.add(5000)
        support.eventually(
            lambda: not api.cloud.sql('SELECT 1 FROM midonet_overlay_marks')
        )
        api.cloud.midonet.set_faults()
        times = fleet.activations_during_the_backlog()
        title = 'To ACTIVE while 5,000 drain after an outage'
        figures.add(f'{title}, median', statistics.median(times), 's')
        figures.add(f'{title}, worst', max(times), 's', at_most=3)

        api.delivered(600)
        fleet.add(5000)
        worst = max(fleet.activations_during_the_backlog())
        figures.add('The same after 5,000 changes at once, worst', worst, 's')


def test_a_takeover_and_a_rebuild(tmp_path, figures):
    took = {}
    for size in 1000, 10_000:
        with running(tmp_path / str(size), overlay=True) as api:
            fleet = Fleet(api)
            fleet.fill(size)
            took[size] = fleet.take_over_and_rebuild()
    for title, small in took[1000].items():
        large = took[10_000][title]
        figures.add(f'{title} of 1,000 ports', small, 's')
        figures.add(f'{title} of 10,000 ports', large, 's')
        figures.add(
            f'{title}, ten times as many', large / small, 'x', at_most=12
        )


def test_an_idle_cloud(tmp_path, figures):
    with (
        running(tmp_path / 'on', overlay=True) as on,
        running(tmp_path / 'off') as off,
    ):
        Fleet(on).fill(100)
        off.host()

        def count():
            return [
                requests(api, lambda route: not AUDITS_READS.match(route))
                for api in (on, off)
            ]

        # Deliveries of memberships are quicker for a while after a change.
        time.sleep(IDLE_SECONDS)
        before = count()
        time.sleep(IDLE_SECONDS)
        rates = [
            (new - old) / IDLE_SECONDS
            for old, new in zip(before, count(), strict=True)
        ]
    figures.add('Idle, without the overlay', rates[1], 'requests/s')
    # The polls of the two clouds are not in step.
    figures.add(
        "Idle, besides the audit's",
        rates[0],
        'requests/s',
        at_most=rates[1] + 0.1,
    )
