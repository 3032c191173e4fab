# SPDX-License-Identifier: Apache-2.0
"""Random admissions and removals, while the parts are killed or held up."""

from concurrent import futures

from oslo_utils import timeutils
import pytest

from midonet_ext.membership import journal
from midonet_ext.membership import store
from midonet_ext.runtime import job_status
from midonet_ext.sandbox import deployment
from midonet_ext.tests import clouds
from midonet_ext.tests import faults
from midonet_ext.tests import galera
from midonet_ext.tests import support

DELIVERIES = ['rest', pytest.param('importer', marks=pytest.mark.long)]
WORKERS = {'sync', 'router', 'pool', 'drain'}
# These run once a minute, which only the long form waits for.
RARE_JOBS = {'delete orphaned ports', 'repair port bindings'}
CLIENTS = 3
HOSTS_EACH = 8

pytestmark = pytest.mark.timeout(900 + 30 * faults.COUNT)


class Operator(faults.Client):
    """Owns some hosts and addresses, so it knows what each answer must be."""

    def __init__(self, cloud, number):
        super().__init__(cloud, number)
        self.hosts = cloud.add_hosts(*[{}] * HOSTS_EACH)
        self.addresses = [
            f'198.51.{number}.{n + 1}' for n in range(HOSTS_EACH)
        ]
        self.acknowledged = {}

    def change(self):
        host = self.random.choice(self.hosts)
        if host in self.acknowledged:
            status = self.insist(self.cloud.remove, host).status_code
            self.check(status, (204, 404), host, address=None)
            del self.acknowledged[host]
        else:
            taken = self.acknowledged.values()
            free = [each for each in self.addresses if each not in taken]
            address = self.random.choice(free)
            status = self.insist(self.cloud.admit, host, address).status_code
            self.check(status, (201, 409), host, address)
            self.acknowledged[host] = address

    def check(self, status, expected, host, address):
        """A refusal is right only if an earlier try has done the work.

        Neutron, too, tries again when it loses the answer to a commit.
        """
        success, repeated = expected
        if status != success:
            assert status == repeated, f'{status} for {host}'
            rows = self.cloud.patient_sql(
                'SELECT id, ip_address FROM midonet_agent_membership'
            )
            assert dict(rows).get(host) == address, f'{status} for {host}'


def assert_converges(cloud, expected):
    expected = sorted(expected.items())

    def active():
        found = cloud.memberships(status='ACTIVE')
        return [(each['id'], each['ip_address']) for each in found]

    support.eventually(lambda: cloud.entries() == active() == expected)
    assert len(cloud.memberships()) == len(expected)
    assert cloud.entries() == expected
    assert cloud.midonet.report()['importer_failures'] == []


def assert_every_job_works(cloud, members):
    """Each job records a new pass, and the sync worker's do new work."""
    since = timeutils.utcnow()
    (host,) = cloud.add_hosts({'addresses': ['192.0.2.200']})
    assert cloud.admit(host, '192.0.2.200').status_code == 201
    assert_converges(cloud, {**members, host: '192.0.2.200'})
    # Only a poll tells of a death, and only the audit draws conclusions.
    cloud.midonet.update_host(host, alive=False)
    support.eventually(lambda: not cloud.agent(host)['alive'])
    support.eventually(
        lambda: cloud.sql(
            'SELECT 1 FROM midonet_audit_findings '
            "WHERE kind = 'member_dead' AND agent_id = :host",
            host=host,
        )
    )

    def all_have_passed():
        with cloud.engine.connect() as connection:
            jobs = job_status.read(connection)
        assert {job.worker for job in jobs} == WORKERS
        late = {j.name for j in jobs if (j.last_pass_at or since) <= since}
        assert late <= (set() if faults.COUNT else RARE_JOBS)
        return True

    support.eventually(all_have_passed, timeout=120)
    cloud.run('midonet-ext-manage jobs')


def run_the_faults(cloud):
    operators = [Operator(cloud, number) for number in range(CLIENTS)]
    faults.run(
        cloud, operators, faults.BY_DATABASE[cloud.layout.options.database]
    )
    galera.wait_until_whole(cloud)

    members = dict(
        entry for each in operators for entry in each.acknowledged.items()
    )
    assert_converges(cloud, members)
    assert_every_job_works(cloud, members)
    faults.check_workers_logs(cloud)


def running(directory, database, delivery):
    options = {'task_delivery': delivery, 'poll_interval': '0.5'}
    return clouds.running(
        directory, options, database=database, api_workers=2, sync_workers=2
    )


@pytest.mark.parametrize('delivery', DELIVERIES)
def test_the_zone_ends_as_acknowledged(tmp_path, delivery):
    with running(tmp_path, 'mariadb', delivery) as cloud:
        run_the_faults(cloud)


# Only the long form can afford a second cluster.
@pytest.fixture(
    scope='module', params=DELIVERIES if faults.COUNT else ['importer']
)
def galera_cloud(request, tmp_path_factory):
    directory = tmp_path_factory.mktemp('galera')
    with running(directory, 'galera', request.param) as cloud:
        galera.prepare_for_lagging(cloud)
        yield cloud


@pytest.mark.long
def test_a_lagging_galera_node_gives_no_stale_answer(galera_cloud):
    cloud = galera_cloud
    lagging, *others = galera.nodes(cloud)
    shown, removed, readmitted = cloud.add_hosts({}, {}, {})
    assert cloud.admit(readmitted, '192.0.2.203').status_code == 201
    # The health check takes these out of the proxy.
    for node in others:
        node.sql('SET GLOBAL wsrep_desync = ON')
    try:
        support.eventually(
            lambda: not any(node.client_sessions() for node in others)
        )
        with futures.ThreadPoolExecutor() as pool, lagging.lagging(others[0]):
            with others[0].engine.begin() as connection:
                tasks = journal.Journal(connection)
                new = [
                    store.Admission(shown, '192.0.2.201', True),
                    store.Admission(removed, '192.0.2.202', True),
                ]
                store.admit(tasks, new, without_tasks=())
                store.remove(tasks, readmitted, with_task=True)
            answers = [
                pool.submit(cloud.membership, shown),
                pool.submit(cloud.memberships, id=shown),
                pool.submit(cloud.remove, removed),
                pool.submit(cloud.admit, readmitted, '192.0.2.203'),
            ]
            # A stale answer comes at once. A right one waits for the node.
            futures.wait(answers, timeout=2)
    finally:
        for node in others:
            node.sql('SET GLOBAL wsrep_desync = OFF')

    one, listed, removal, admission = (each.result() for each in answers)
    assert [one['id']] == [each['id'] for each in listed] == [shown]
    assert (removal.status_code, admission.status_code) == (204, 201)
    for host in shown, readmitted:
        assert cloud.remove(host).status_code == 204


@pytest.mark.long
def test_on_galera_the_zone_ends_as_acknowledged(galera_cloud):
    run_the_faults(galera_cloud)


@pytest.mark.long
def test_galera_comes_back_with_its_data_behind_the_proxy(galera_cloud):
    cloud = galera_cloud
    *names, last = cloud.layout.options.galera_names
    for name in names:
        cloud.sandbox.stop(name)
    # Only the last node has this, and "up" begins with the first.
    galera.Node(cloud, last).sql('INSERT INTO lag VALUES (1000000)')
    cloud.sandbox.stop(last)

    deployment.Sandbox.up(cloud.layout.directory, cloud.layout.options)

    holders = set()

    def every_node_has_answered():
        query = 'SELECT @@wsrep_node_name FROM lag WHERE id = 1000000'
        ((name,),) = cloud.patient_sql(query)
        holders.add(name)
        return holders == {*names, last}

    support.eventually(every_node_has_answered)
