# SPDX-License-Identifier: Apache-2.0
"""Horizon's list of hosts, among 50 hosts and among 5,000."""

import contextlib
import functools

import pytest
import requests

from midonet_ext.cli import api
from midonet_ext.cli import hosts as cli_hosts
from midonet_ext.dashboard import hosts
from midonet_ext.tests import clouds
from midonet_ext.tests import support
from midonet_ext.tests.bench import measuring

SIZES = 50, 5000
# Each finds the same number of rows at both sizes, up to a full page.
SEARCHES = {
    'all': {},
    'a name, a full page': {'search': 'compute-'},
    'a name, one host': {'search': 'zeta'},
    'an address': {'search': '10.200.0.9'},
    'a subnet, a full page': {'search': '10.200.0.0/16'},
    'down, one host': {'state': 'down'},
    'not admitted, one host': {'membership': 'NOT_ADMITTED'},
    'a finding, no host': {'finding': 'address_missing'},
}

pytestmark = pytest.mark.timeout(3600)


def fill(cloud, size):
    """All hosts are members, but for the last by name."""
    addresses = [f'10.200.{n // 250}.{n % 250 + 1}' for n in range(size - 1)]
    *ids, _ = cloud.add_hosts(
        *({'interface_count': 20, 'addresses': [a]} for a in addresses),
        {'name': 'zeta', 'alive': False},
    )
    assert cloud.admit_all(zip(ids, addresses, strict=True)).ok
    support.eventually(
        lambda: not cloud.memberships(status='PENDING', limit=1), 600
    )
    cloud.wait_for_address_index()
    cloud.sandbox.stop('periodic-workers')


def log_in(cloud):
    session, url = requests.Session(), cloud.layout.url('horizon')
    session.trust_env = False
    session.get(f'{url}/auth/login/', timeout=300)
    form = {
        'username': 'admin',
        'password': cloud.layout.password,
        'region': 'default',
        'csrfmiddlewaretoken': session.cookies['csrftoken'],
    }
    session.post(
        f'{url}/auth/login/', form, allow_redirects=False, timeout=300
    )

    def rows(query):
        page = session.get(
            f'{url}/admin/midonet_hosts/', params=query, timeout=300
        )
        assert 'id="midonet_hosts"' in page.text
        assert 'Unable to' not in page.text
        return page.text.count('data-object-id=')

    return rows


def ask_neutron(cloud, query):
    client, filters = api.Client(cloud.call), dict(query)
    client.cluster()
    hosts.page(
        client, cli_hosts.search_query(filters.pop('search', '')) | filters, 20
    )


def test_a_page_of_hosts(tmp_path, figures):
    with contextlib.ExitStack() as stack:
        sites = {}
        for size in SIZES:
            options = {'database': 'mariadb', 'dashboard': True}
            cloud = stack.enter_context(
                clouds.running(tmp_path / str(size), **options)
            )
            fill(cloud, size)
            sites[size] = cloud, log_in(cloud)
        for name, query in SEARCHES.items():
            assert len({rows(query) for _, rows in sites.values()}) == 1, name
            contenders = {}
            for size, (cloud, rows) in sites.items():
                contenders['page', size] = functools.partial(rows, query)
                contenders['Neutron', size] = functools.partial(
                    ask_neutron, cloud, query
                )
            took = measuring.medians(contenders, 15)
            for (part, size), seconds in took.items():
                figures.add(
                    f'{name}: {part}, {size} hosts', 1000 * seconds, 'ms'
                )
            small, large = (took['page', size] for size in SIZES)
            figures.add('page, 5000 / 50', large / small, at_most=1.5)
