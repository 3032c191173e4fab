# SPDX-License-Identifier: Apache-2.0
import os
import pathlib
import string
import tempfile

import hypothesis
from hypothesis import strategies as st
import pytest

from midonet_ext.common import lbaas_fields
from midonet_ext.services.loadbalancer.node import model
from midonet_ext.services.loadbalancer.node.haproxy import config
from midonet_ext.services.loadbalancer.node.haproxy import process
from midonet_ext.tests import support
from midonet_ext.tests.unit.loadbalancer import samples


def accepted(field, values):
    return values.filter(lambda value: not lbaas_fields.problem(value, field))


def words(field, start=''):
    """Whatever characters the API lets through, alone and in long runs."""
    usable = [
        c
        for c in string.printable
        if not lbaas_fields.problem(start + c, field)
    ]
    runs = st.text(usable, min_size=1) | st.just(
        'x' * (254 if start else 1024)
    )
    return accepted(field, runs.map(start.__add__))


ADDRESSES = accepted('address', st.ip_addresses().map(str))
PORTS = st.sampled_from([1, 80, 1024, 65_535])
MEMBERS = st.builds(
    samples.member, ADDRESSES, protocol_port=PORTS, weight=st.integers(0, 256)
)
MONITORS = st.builds(
    samples.monitor,
    type=st.sampled_from(['PING', 'TCP', 'HTTP', 'HTTPS']),
    delay=st.sampled_from([1, 86_400]),
    timeout=st.integers(0, 1),
    max_retries=st.integers(1, 10),
    http_method=st.sampled_from(['GET', 'HEAD', 'PATCH', 'TRACE']),
    url_path=words('url_path', '/'),
    expected_codes=st.sampled_from(['200', '200 , 404,500', '100-599']),
)


@st.composite
def pools(draw):
    protocol = draw(st.sampled_from(['HTTP', 'TCP', 'HTTPS']))
    by_cookie = ['HTTP_COOKIE', 'APP_COOKIE'] * (protocol == 'HTTP')
    persistence = draw(st.sampled_from([*by_cookie, 'SOURCE_IP', None]))
    has_name = persistence == 'APP_COOKIE'
    vip = samples.vip(
        address=draw(ADDRESSES),
        protocol_port=draw(PORTS),
        connection_limit=draw(st.sampled_from([-1, 0, 1, 2**31 - 1])),
        persistence=persistence,
        cookie_name=draw(words('cookie_name')) if has_name else None,
    )
    methods = st.sampled_from(
        ['ROUND_ROBIN', 'LEAST_CONNECTIONS', 'SOURCE_IP']
    )
    return samples.pool(
        protocol=protocol,
        lb_method=draw(methods),
        admin_state_up=draw(st.booleans()),
        members=draw(st.lists(MEMBERS, max_size=2)),
        monitors=draw(st.lists(MONITORS, max_size=3)),
        vip=vip,
    )


@pytest.fixture
def haproxy(monkeypatch):
    program = support.require_program('haproxy')
    monkeypatch.setenv('PATH', os.path.dirname(program), prepend=':')
    # A socket's path must be short.
    with tempfile.TemporaryDirectory(dir='/tmp') as folder:
        yield process.Process(pathlib.Path(folder), 'unused')


def render(haproxy, resource):
    paths = str(haproxy.socket), str(haproxy.state_file)
    pool = model.parse(resource)
    return config.render(
        pool, pool.vip, config.Settings(9, 9, 0, 1, 99, *paths)
    )


@hypothesis.settings(max_examples=150)
@hypothesis.given(pools())
def test_whatever_the_api_accepts_passes_the_check(haproxy, resource):
    assert haproxy.stage(render(haproxy, resource))


def test_a_rejected_file_is_kept_and_the_good_one_stays(haproxy):
    (haproxy.folder / 'haproxy.cfg').write_text('good')
    with pytest.raises(process.HaproxyFailed, match='nonsense'):
        haproxy.stage(config.Config('global\n nonsense\n', 'digest'))
    assert (haproxy.folder / 'haproxy.cfg').read_text() == 'good'
    assert 'nonsense' in (haproxy.folder / 'haproxy.cfg.rejected').read_text()


@pytest.mark.parametrize('evil', ['\n', '\r', ' ', '#', '"', "'", '\\', '\0'])
@pytest.mark.parametrize('tail', ['', 'x'])
def test_a_planted_row_is_refused(evil, tail):
    monitor, member = samples.monitor(), samples.member()
    vip = samples.vip(persistence='APP_COOKIE', cookie_name='sid')
    resource = samples.pool(monitors=[monitor], members=[member], vip=vip)
    for part in resource, monitor, member, vip:
        for field, value in part.items():
            if isinstance(value, str):
                part[field] = value + evil + tail
                with pytest.raises(model.InvalidPool):
                    model.parse(resource)
                part[field] = value
    assert model.parse(resource).vip.cookie_name == 'sid'
