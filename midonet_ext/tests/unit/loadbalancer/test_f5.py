# SPDX-License-Identifier: Apache-2.0
import re
import time

from oslo_config import cfg
import pytest

from midonet_ext.common import http_errors
from midonet_ext.conf import sections
from midonet_ext.sandbox.simulation.faults import Rule
from midonet_ext.services.loadbalancer.node import model
from midonet_ext.services.loadbalancer.node.f5 import client
from midonet_ext.services.loadbalancer.node.f5 import driver
from midonet_ext.tests.unit.loadbalancer import samples


def test_a_pool_is_written_as_the_device_wants_it(rack):
    rack.ensure(
        samples.pool(
            lb_method='LEAST_CONNECTIONS',
            members=[
                samples.member('10.0.0.10', weight=256),
                samples.member('fd00::1', weight=64, protocol_port=81),
                samples.member('10.0.0.11', weight=0),
            ],
            monitors=[
                samples.monitor(expected_codes='200-204', url_path='/up?a=1'),
                samples.monitor(type='PING'),
            ],
            vip=samples.vip(
                address='fd00::5', persistence='APP_COOKIE', cookie_name='sid'
            ),
        )
    )
    (pool,), (virtual,) = rack.items('ltm/pool/[^/]*$'), rack.items('virtual')
    assert pool['loadBalancingMode'] == 'ratio-least-connections-member'
    assert pool['monitor'].count(' and ') == 1
    assert virtual['destination'] == '/ours/fd00::5.80'
    assert virtual['persist'] == [
        {'name': rack.items('cookie')[0]['fullPath']}
    ]
    assert [
        (m['name'], m['ratio'], m['session']) for m in rack.items('members')
    ] == [
        ('10.0.0.10:80', 100, 'user-enabled'),
        ('fd00::1.81', 25, 'user-enabled'),
        ('10.0.0.11:80', 1, 'user-disabled'),
    ]
    (check,) = rack.items('monitor/http')
    assert (check['interval'], check['timeout']) == (5, 16)
    assert check['send'] == r'GET /up?a=1 HTTP/1.0\r\n\r\n'
    passing = [
        c for c in range(100, 600) if re.match(check['recv'], f'HTTP/1.1 {c}')
    ]
    assert passing == [200, 201, 202, 203, 204]
    assert {item['partition'] for item in rack.items('/members/|/node/')} == {
        'Common'
    }
    assert {item['partition'] for item in (pool, virtual, check)} == {'ours'}


def test_any_change_leaves_what_a_fresh_start_would(rack):
    first = samples.pool(
        vip=samples.vip(persistence='APP_COOKIE', cookie_name='a')
    )
    second = samples.pool(
        id=first['id'],
        lb_method='SOURCE_IP',
        members=[
            samples.member('10.0.0.10', weight=7),
            samples.member('fd00::1'),
        ],
        monitors=[samples.monitor(type='PING'), samples.monitor(type='HTTPS')],
    )
    bare = {**first, 'members': [], 'monitors': [], 'vip': None}
    fresh = []
    for resource in first, second, bare:
        rack.ensure(resource)
        fresh.append((resource, dict(rack.bigip.api.config.items)))
        rack.device.converge(first['id'], None)
        assert rack.items() == []
    for resource, expected in [*fresh, *reversed(fresh)]:
        rack.ensure(resource)
        assert rack.bigip.api.config.items == expected
    transactions = rack.count('POST /tm/transaction')
    rack.ensure(first)
    assert rack.count('POST /tm/transaction') == transactions


@pytest.mark.parametrize(
    'request_', ['POST /tm/transaction', 'POST .*/members', 'PATCH /tm/trans']
)
def test_a_lost_reply_makes_no_second_member(rack, request_):
    resource = samples.pool()
    rack.bigip.faults.set_rules([Rule('drop-reply', request_, times=1)])
    with pytest.raises(http_errors.Unreachable):
        rack.ensure(resource)
    rack.ensure(resource)
    assert len(rack.items('/members/')) == len(rack.items('virtual')) == 1


def test_a_refused_pool_leaves_nothing_and_harms_no_other(rack):
    good, clashing = samples.pool(), samples.pool()
    rack.ensure(good)
    before = rack.items()
    with pytest.raises(http_errors.Refused, match='Two virtuals share'):
        rack.ensure(clashing)
    assert rack.items() == before
    rack.ensure({**clashing, 'vip': None})
    rack.device.converge(clashing['id'], None)
    assert rack.items() == before


@pytest.mark.parametrize('is_nested', [True, False])
def test_a_survey_finds_our_pools_and_saves(
    rack, is_nested, monkeypatch, tmp_path
):
    monkeypatch.setattr(client, '_PAGE_SIZE', 2)
    members = [samples.member(f'10.0.0.{n}') for n in range(10, 14)]
    resources = [samples.pool(vip=None, members=members) for _ in range(3)]
    for resource in resources:
        rack.ensure(resource)
    foreign = samples.pool(vip=None)
    rack.connect('theirs').converge(foreign['id'], model.parse(foreign))
    api = rack.bigip.api
    api.nests_stats, api.down = is_nested, {'10.0.0.13'}
    api.counters.update(bitsIn=80, bitsOut=800, curConns=2, totConns=5)

    expected = model.observation(
        model.Counters(10, 100, 5, 2), [members[3]['id']]
    )
    assert rack.device.survey() == {r['id']: expected for r in resources}
    assert resources[-1]['id'] in (tmp_path / 'saved.json').read_text()


def test_one_token_serves_until_it_ages_or_is_refused(rack, monkeypatch):
    rack.ensure(samples.pool())
    assert rack.count('POST /shared/authn/login') == 1
    rack.bigip.api.tokens.clear()
    rack.device.survey()
    assert rack.count('POST /shared/authn/login') == 2
    clock = time.monotonic
    monkeypatch.setattr(time, 'monotonic', lambda: clock() + 1150)
    rack.device.survey()
    assert rack.count('POST /shared/authn/login') == 3


def test_a_wrong_certificate_or_password_is_named(rack):
    with pytest.raises(
        http_errors.Unreachable, match='CERTIFICATE_VERIFY_FAILED'
    ):
        rack.connect(ca=None)
    with pytest.raises(
        http_errors.LoginFailed, match=r'username or password$'
    ):
        rack.connect(password='wrong')


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / 'agent.conf').write_text(text, newline='\r\n')
        conf = cfg.ConfigOpts()
        conf.register_opt(cfg.StrOpt('host', default='net 1.example'))
        conf(['--config-file', str(tmp_path / 'agent.conf')])
        return driver.read_settings(conf)

    return read


DEVICE = 'url = https://127.0.0.1\nusername = u\npassword = hunter2\n'


def test_devices_are_read_as_people_type_them(read):
    found = read(
        '[F5]\ndevices = One,  # the old one\n  two\n'
        f'[f5:ONE]\n{DEVICE}capacity = 7 ; pools\n'
        f'[f5:two]\n{DEVICE}partition = "Mine" # quoted\n'
    )
    assert {name: each[1:] for name, each in found.items()} == {
        'one': ('openstack_net_1.example', 7),
        'two': ('Mine', 100),
    }


@pytest.mark.parametrize(
    ('text', 'start'),
    [
        ('', '[f5] devices'),
        ('[f5]\ndevices = a/b', '[f5] devices'),
        ('[f5]\ndevices = a', '[f5:a] url'),
        (
            f'[f5]\ndevices = a b\n[f5:a]\n{DEVICE}[f5:b]\n{DEVICE}',
            '[f5] devices',
        ),
        *(
            (
                f'[f5]\ndevices = a\n[f5:a]\n{DEVICE}{line}',
                f'[f5:a] {line.split()[0]}',
            )
            for line in (
                'partition = Common',
                'partition = a/b',
                'capacity = many',
                'capcity = 5',
                'url = 127.0.0.1',
                'password = a$hunter2',
                'ca_file = /nonexistent',
            )
        ),
    ],
)
def test_a_wrong_option_is_named(read, text, start):
    with pytest.raises(sections.InvalidOption) as caught:
        read(text)
    assert str(caught.value).startswith(start)
    assert 'hunter2' not in str(caught.value)
