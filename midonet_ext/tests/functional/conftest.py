# SPDX-License-Identifier: Apache-2.0
import pytest

from midonet_ext.tests import balancers
from midonet_ext.tests import clouds

QUICK = {'poll_interval': '0.3', 'request_timeout': '5'}


def _in_use(cloud):
    yield cloud
    cloud.reset()
    cloud.check_logs()


@pytest.fixture(scope='package')
def _sqlite_cloud(tmp_path_factory):
    settings = {'oslo_messaging_notifications': {'driver': 'log'}}
    directory = tmp_path_factory.mktemp('sqlite')
    with clouds.running(directory, QUICK, settings=settings) as cloud:
        yield cloud


@pytest.fixture(scope='package')
def _mariadb_cloud(tmp_path_factory):
    with clouds.running(
        tmp_path_factory.mktemp('mariadb'),
        QUICK,
        database='mariadb',
        api_workers=2,
        sync_workers=2,
    ) as cloud:
        yield cloud


@pytest.fixture
def sqlite_cloud(_sqlite_cloud):
    yield from _in_use(_sqlite_cloud)


@pytest.fixture
def mariadb_cloud(_mariadb_cloud):
    yield from _in_use(_mariadb_cloud)


@pytest.fixture(
    params=[pytest.param('sqlite', marks=pytest.mark.long), 'mariadb']
)
def cloud(request):
    return request.getfixturevalue(f'{request.param}_cloud')


@pytest.fixture
def api(cloud):
    names = 'firewall_group', 'firewall_policy', 'firewall_rule', 'router'
    unlimited = dict.fromkeys([*names, 'network', 'subnet'], -1)
    cloud.call('PUT', '/quotas/admin', {'quota': unlimited})
    api = balancers.Api(cloud)
    yield api
    api.delete_balancers()
