# SPDX-License-Identifier: Apache-2.0
import dataclasses
import logging
import ssl

import pytest
import trustme

from midonet_ext.cluster import model
from midonet_ext.cluster import rest
from midonet_ext.common import http
from midonet_ext.common import http_errors
from midonet_ext.sandbox.midonet import simulator as midonet_simulator
from midonet_ext.tests import support

ZONE = model.Zone(support.new_id(), 'DEFAULT', 'vxlan')


def test_a_host_reads_the_same_alone_and_listed(cluster, midonet):
    host_id = midonet.add_host(addresses=['192.0.2.7'])['id']
    host = cluster.host(host_id)
    assert cluster.hosts().hosts == {host_id: host}
    assert host.has_address('192.0.2.7')
    assert cluster.host(support.new_id()) is None


def test_zones_and_members(cluster, midonet, caplog):
    caplog.set_level(logging.DEBUG)
    host_id = midonet.add_host()['id']
    cluster.create_zone(ZONE)
    cluster.add_member(ZONE.id, host_id, '192.0.2.1')
    assert cluster.zones() == [ZONE]
    assert cluster.members(ZONE.id) == {host_id: ['192.0.2.1']}
    assert cluster.is_member(ZONE.id, host_id)
    with pytest.raises(http_errors.Refused, match='409'):
        cluster.add_member(ZONE.id, host_id, '192.0.2.2')
    with pytest.raises(http_errors.Refused, match='409'):
        cluster.update_zone(dataclasses.replace(ZONE, protocol='gre'))
    cluster.remove_member(ZONE.id, host_id)
    assert not cluster.is_member(ZONE.id, host_id)


def test_it_keeps_its_token_and_its_connection(cluster, midonet, caplog):
    with caplog.at_level(logging.DEBUG, 'urllib3'):
        cluster.create_zone(ZONE)
        for _ in range(3):
            cluster.hosts()
            cluster.host(support.new_id())
    assert caplog.text.count('Starting new HTTP connection') == 1
    assert midonet.report()['requests']['POST /login'] == 1


def test_it_logs_in_again_once(cluster, midonet, simulator):
    cluster.zones()
    simulator.api.tokens.clear()
    assert cluster.zones() == []
    midonet.set_faults({'action': 401, 'match': 'zones'})
    with pytest.raises(http_errors.LoginFailed):
        cluster.zones()
    assert midonet.report()['requests']['POST /login'] == 3


def test_no_secret_reaches_a_log_or_an_error(endpoint, simulator, caplog):
    caplog.set_level(logging.DEBUG)
    with rest.RestClient(endpoint) as cluster:
        cluster.zones()
    wrong = dataclasses.replace(endpoint, password='wrongword # old')
    with pytest.raises(
        http_errors.LoginFailed, match='a comment after'
    ) as caught:
        rest.RestClient(wrong).zones()
    for secret in endpoint.password, 'wrongword', *simulator.api.tokens:
        assert secret not in f'{caplog.text} {caught.value} {endpoint}'


@pytest.mark.parametrize(
    ('action', 'error'),
    [
        ('hang', http_errors.Unreachable),
        ('trickle', http_errors.Unreachable),
        ('truncate', http_errors.Unreachable),
        ('drop-reply', http_errors.Unreachable),
        ('rubbish', http_errors.Malformed),
        (200, http_errors.Malformed),
        (302, http_errors.RemoteError),
        (404, http_errors.RemoteError),
        (503, http_errors.RemoteError),
    ],
)
@pytest.mark.parametrize('match', ['login', 'hosts'])
def test_a_fault_is_never_read_as_no_hosts(
    impatient_cluster, midonet, action, error, match
):
    midonet.add_host()
    midonet.set_faults({'action': action, 'match': match})
    with pytest.raises(error) as caught:
        impatient_cluster.hosts()
    assert '\n' not in str(caught.value)


def test_a_404_at_login_is_not_a_missing_host(cluster, midonet):
    midonet.set_faults({'action': 404, 'match': 'login'})
    with pytest.raises(http_errors.LoginFailed):
        cluster.host(support.new_id())


def test_a_listing_that_a_deletion_spoils_is_repeated(cluster, midonet):
    midonet.add_host()
    midonet.set_faults({'action': 404, 'match': 'hosts', 'times': 1})
    assert len(cluster.hosts().hosts) == 1


def test_an_id_cannot_change_the_url(cluster, midonet):
    with pytest.raises(http_errors.Malformed):
        cluster.host('../tunnel_zones')
    assert midonet.report()['requests'] == {}


@pytest.mark.parametrize(
    ('name', 'trusted', 'works'),
    [
        ('127.0.0.1', True, True),
        ('127.0.0.1', False, False),
        ('cluster.example.com', True, False),
    ],
)
def test_certificates_are_checked(tmp_path, name, trusted, works):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / 'ca.pem')
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(name).configure_cert(context)
    server = midonet_simulator.Simulator('admin', 'secret')
    server.web.socket = context.wrap_socket(
        server.web.socket, server_side=True
    )
    endpoint = http.RestEndpoint(
        f'https://127.0.0.1:{server.web.server_address[1]}/midonet-api',
        'admin',
        'secret',
        ca_file=str(tmp_path / 'ca.pem') if trusted else None,
    )
    with server, rest.RestClient(endpoint) as cluster:
        if works:
            assert cluster.zones() == []
        else:
            with pytest.raises(http_errors.Unreachable, match='certificate'):
                cluster.zones()
