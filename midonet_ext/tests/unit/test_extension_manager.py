# SPDX-License-Identifier: Apache-2.0
from concurrent import futures
from importlib import metadata
import json
import threading
import types

from oslo_config import cfg
import pytest

from midonet_ext.agent import extension as agent_extension
from midonet_ext.agent.l3 import extension
from midonet_ext.agent.l3 import manager
from midonet_ext.common import plugins
from midonet_ext.tests import support

NAMESPACE = 'neutron.agent.l3.extensions'
ROUTER = {'id': 'r1'}
calls = []


class First(extension.L3AgentExtension):
    def add_router(self, context, data):
        calls.append(type(self).__name__)


class Second(First):
    pass


class Raising(extension.L3AgentExtension):
    def prepare_router(self, context, router):
        raise ValueError('"\U0001f525\\' * 5000)

    add_router = prepare_router


class Guard(Raising):
    fails_closed = True


class LateStarter(First):
    fails_closed = True

    def initialize(self, connection, driver_type):
        if 'go' not in calls:
            raise OSError('not yet')


class Stopping(First):
    def stop(self):
        calls.append('stop')


class SlowStopper(First):
    release = threading.Event()

    def stop(self):
        self.release.wait()


class Ticking(extension.L3AgentExtension):
    @agent_extension.periodic(0.01)
    def tick(self, context):
        calls.append('tick')
        raise ValueError('no luck')

    @agent_extension.periodic(3600)
    def hourly(self, context):
        calls.append('hourly')


class Unrelated:
    pass


@pytest.fixture
def load(tmp_path, monkeypatch):
    targets = {
        each.__name__.lower(): f'{__name__}:{each.__name__}'
        for each in (
            *(First, Second, Raising, Guard, LateStarter),
            *(Stopping, SlowStopper, Ticking, Unrelated),
        )
    } | {'unimportable': 'no_such_module:Extension'}
    entries = [metadata.EntryPoint(*t, NAMESPACE) for t in targets.items()]
    entries += metadata.entry_points(group=NAMESPACE)
    monkeypatch.setitem(
        plugins.StrictManager.ENTRY_POINT_CACHE, NAMESPACE, entries
    )
    calls.clear()
    made = []

    def make(text):
        (tmp_path / 'l3_agent.ini').write_text(text)
        conf = cfg.ConfigOpts()
        conf([f'--config-file={tmp_path}/l3_agent.ini'])
        made.append(manager.L3AgentExtensionManager(conf))
        return made[-1]

    yield make
    for each in made:
        each.stop()
        for proxy in each.proxies:
            support.eventually(lambda p=proxy: not p.runner._queues)


@pytest.fixture
def start(load):
    def make(names):
        loaded = load(f'[DEFAULT]\nextension_drivers = {names}')
        api = extension.L3AgentExtensionAPI({}, None)
        loaded.initialize(None, 'legacy', api)
        return loaded

    return make


@pytest.mark.parametrize(
    'text',
    [
        '[DEFAULT]\nextension_drivers = second,first',
        '[DEFAULT]\r\nextension_drivers = Second , FIRST,  # both\r\n',
        '[DEFAULT]\nextension_drivers = "second first" ; both',
        '[DEFAULT]\nextension_drivers = second, # one\n  first',
        '[agent]\nextension_drivers = second,first',
        '[agent]\nextensions = second,first # both, now',
        '[DEFAULT]\nextension_drivers=second\n[AGENT]\nextensions=first,second',
    ],
)
def test_names_load_in_order_however_they_are_typed(load, text):
    assert load(text).names() == ['second', 'first']


@pytest.mark.parametrize(
    ('name', 'message'),
    [
        ('firewal', 'unknown name firewal; the known ones are .*firewall, '),
        ('unrelated', 'unrelated is not a subclass of L3AgentExtension'),
        ('unimportable', 'cannot load unimportable: ModuleNotFoundError'),
    ],
)
def test_a_bad_name_is_refused(load, name, message):
    with pytest.raises(plugins.CannotLoad, match=message):
        load(f'[DEFAULT]\nextension_drivers = first,{name}')


@pytest.mark.parametrize(
    ('ours', 'neutrons', 'option'),
    [
        ('firewall', 'fwaas_v2', '[agent] extensions'),
        ('FWaaS_v2, firewall', '', 'extension_drivers'),
        ('fwaas_v2', 'firewall', 'extension_drivers'),
        ('', 'firewall,fwaas_v2', '[agent] extensions'),
    ],
)
def test_two_firewalls_are_refused(load, ours, neutrons, option):
    with pytest.raises(plugins.CannotLoad) as refusal:
        load(
            f'[DEFAULT]\nextension_drivers = {ours}\n'
            f'[agent]\nextensions = {neutrons}'
        )
    assert str(refusal.value).endswith(f'remove fwaas_v2 from {option}')


@pytest.mark.parametrize(
    ('text', 'hint'),
    [
        ('[DEFAULT]\nExtension_Drivers', 'mean [DEFAULT] extension_drivers'),
        ('[agent]\nEXTENSION_DRIVERS', 'mean [DEFAULT] extension_drivers'),
        ('[DEFAULT]\nextension-drivers', 'mean [DEFAULT] extension_drivers'),
        ('[DEFAULT]\nextension_driver', 'mean [DEFAULT] extension_drivers'),
        ('[default]\nextension_drivers', 'mean [DEFAULT] extension_drivers'),
        ('[fwaas]\nextension_drivers', 'mean [DEFAULT] extension_drivers'),
        ('[DEFAULT]\nextensions', 'mean [agent] extensions'),
        ('[agent]\nExtensions', 'mean [agent] extensions'),
        ('[DEFAULT]\nhost = a\n extension_drivers', 'starts with a space'),
    ],
)
def test_a_line_that_loads_nothing_is_warned_of(load, caplog, text, hint):
    assert load(f'{text} = first').names() == []
    (warning,) = caplog.messages
    assert hint in warning
    assert 'l3_agent.ini' in warning


def test_right_lines_are_not_warned_of(load, caplog):
    load(
        '[DEFAULT]\nextension_drivers = first\nextension_timeout = 9\n'
        '[AGENT]\nextensions = second\n[ml2]\nextension_drivers = qos'
    )
    assert caplog.messages == []


def test_a_hung_stop_holds_up_no_other(start):
    extensions = start('stopping,slowstopper')
    with futures.ThreadPoolExecutor() as pool:
        pool.submit(extensions.stop)
        try:
            support.eventually(lambda: calls == ['stop'], timeout=20)
        finally:
            SlowStopper.release.set()


def test_stop_is_an_extensions_last_call(start):
    extensions = start('stopping')
    extensions.stop()
    extensions.add_router(None, ROUTER)
    extensions.stop()
    assert calls == ['stop']


def test_one_that_raises_stops_no_other(start):
    extensions = start('second,raising,first')
    extensions.add_router(None, ROUTER)
    assert calls == ['Second', 'First']
    health = extensions.health()
    assert health['first'] == {'state': 'ok', 'last_error': None}
    assert health['raising']['state'] == 'failing'
    assert 'add_router (router r1): ValueError' in str(health['raising'])
    assert len(json.dumps(health)) < 3000


def test_only_one_that_fails_closed_holds_a_router_back(start):
    router = types.SimpleNamespace(router_id='r1')
    assert start('raising,guard,first').prepare_router(None, router) == [
        'guard'
    ]


def test_a_failed_start_is_retried_and_then_catches_up(start):
    extensions = start('latestarter')
    router = types.SimpleNamespace(router_id='r2')
    assert extensions.prepare_router(None, router) == ['latestarter']
    extensions.add_router(None, ROUTER)
    assert 'not yet' in extensions.health()['latestarter']['last_error']
    calls.append('go')
    support.eventually(lambda: calls == ['go', 'LateStarter'])


def test_a_periodic_task_waits_its_interval_and_outlives_errors(start):
    extensions = start('ticking')
    support.eventually(lambda: calls.count('tick') > 2)
    assert 'hourly' not in calls
    assert 'no luck' in extensions.health()['ticking']['last_error']


def test_our_extensions_refuse_the_stock_agent():
    with pytest.raises(TypeError, match='needs neutron-l3-agent-midonet'):
        First().consume_api(object())
