# SPDX-License-Identifier: Apache-2.0
"""Operators see what is in force, and why the rest is not."""

import json

from midonet_ext.tests import manual
from midonet_ext.tests import support
from midonet_ext.tests.functional import test_access_matrix
from midonet_ext.tests.functional import test_monitoring
from midonet_ext.tests.functional.test_monitoring import scrape  # noqa: F401
from midonet_ext.tests.overlays import OBJECTS

STATUS = 'midonet-ext-manage overlay status'


def ids(api, **query):
    return [each['id'] for each in api.all(OBJECTS, **query)]


def test_objects_are_filtered_and_paged(cloud, api, network, host):
    bound = api.port(network, host['host'], name='web')
    unbound = api.port(network)
    api.wait_for_port(bound)

    assert api.show(OBJECTS, bound) == {
        'id': bound,
        'kind': 'port',
        'name': 'web',
        'status': 'ACTIVE',
        'status_description': None,
        'pending_since': None,
        'host': host['host'],
        'port_status': 'ACTIVE',
        'port_status_description': None,
    }
    api.wait_for_object(unbound, port_status_description='bound to no host')
    assert ids(api, kind='port') == sorted([bound, unbound])
    for name in host['id'], host['host'].upper():
        assert ids(api, host=name) == [bound]
    api.delivered()
    everything = ids(api)
    assert ids(api, status='ACTIVE') == everything
    assert ids(api, status='PENDING') == ids(api, host='nowhere') == []
    assert ids(api, limit=2, marker=everything[1]) == everything[2:4]
    backwards = {'limit': 2, 'marker': everything[3], 'page_reverse': True}
    assert ids(api, **backwards) == everything[1:3]
    assert api.show('/midonet_hosts', host['id'])['bound_ports'] == 1


def test_bad_queries_name_their_cause(cloud):
    for name, value in {'kind': 'x', 'limit': '-1', 'colour': 'red'}.items():
        reply = cloud.request('GET', OBJECTS, **{name: value})
        assert (reply.status_code, name in reply.text) == (400, True)
    for unknown in support.new_id(), '%00', '💥':
        assert cloud.request('GET', f'{OBJECTS}/{unknown}').status_code == 404


def test_only_admins_see_objects(cloud, network):
    for route in test_access_matrix.OVERLAY:
        method, path = route.request.replace('{it.network}', network).split()
        for caller, (project, roles) in test_access_matrix.CALLERS.items():
            headers = {
                'X-User-Id': caller,
                'X-Project-Id': project,
                'X-Roles': roles,
            }
            reply = cloud.request(method, path, headers=headers)
            assert reply.status_code == (200 if caller == 'admin' else 403)


def test_commands_and_metrics_show_the_backlog(cloud, api, network, scrape):  # noqa: F811
    api.delivered()
    assert cloud.run_json(STATUS)['overlay_backlog'] == 0
    cloud.midonet.set_faults({'action': 400, 'match': 'POST /neutron/ports'})
    port = api.port(network, name='web')
    api.wait_for_object(port, status='ERROR')

    status = cloud.run_json(STATUS, status=1)
    assert status['overlay_backlog'] == status['overlay_objects']['ERROR'] == 1
    assert 'objects of the overlay are in ERROR' in status['problems']
    text, values = scrape()
    for name in test_monitoring.alerted_metrics():
        assert name in text or not name.startswith('midonet_overlay_')
    assert values['midonet_overlay_backlog'] == 1
    assert values['midonet_overlay_objects ERROR'] == 1
    assert values['midonet_overlay_backlog_age_seconds'] >= 1
    listed, *shown = cloud.shell(
        'openstack',
        'network midonet object list --status error -f value',
        f'network midonet object show {port} -f json',
    )
    assert listed.startswith(f'{port} port web ERROR ')
    assert '400' in json.loads(''.join(shown))['status_description']


def test_status_needs_no_file_with_ml2s_options(cloud, tmp_path):
    text = (cloud.layout.directory / 'etc/neutron.conf').read_text()
    path = tmp_path / 'neutron.conf'
    path.write_text(text.replace('[ml2]', '[other]'))
    command = f'midonet-ext-manage --config-file {path} status'
    support.eventually(lambda: 'overlay_backlog' in cloud.run_json(command))


def test_removing_a_host_with_bound_ports_warns_first(cloud, api, network):
    host = api.host('busy')
    api.wait_for_port(api.port(network, 'busy'))
    warning = 'Removing busy cuts off its 1 bound port. Give --force'
    delete = 'network agent membership delete busy'
    assert warning in ''.join(cloud.shell('openstack', delete, status=1))
    refusal = cloud.shell('neutron', 'agent-membership-delete busy', status=1)
    assert warning in ''.join(refusal)
    assert cloud.membership(host['id'])['status'] == 'ACTIVE'

    cloud.shell('openstack', f'{delete} --force')
    assert cloud.memberships() == []


def test_the_manuals_commands(cloud, api):
    api.host('compute-1')
    output = manual.run(cloud, manual.commands('operate/networks.rst'))
    assert 'overlay_backlog' in output
    (port,) = api.all('/ports', name='web')
    api.wait_for_port(port['id'])
