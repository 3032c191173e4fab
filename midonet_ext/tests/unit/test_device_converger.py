# SPDX-License-Identifier: Apache-2.0
import pytest

from midonet_ext.agent import proxy as extension_proxy
from midonet_ext.agent.service import converger
from midonet_ext.agent.service import driver
from midonet_ext.tests import support


class Bench:
    """A driver whose device is a dict, and the server's part."""

    def __init__(self):
        self.running = {'orphan': 1}
        self.broken, self.is_down, self.surveys = set(), False, 0
        self.is_degraded = False
        proxy = extension_proxy.ExtensionProxy(
            'fake', lambda: self, deadline=30
        )
        proxy.initialize(None, 'box', None)
        self.proxy = proxy
        device = driver.Device('one', capacity=9, parallelism=2)
        self.device = converger.DeviceConverger(proxy, device, 0, lambda: None)

    def consume_api(self, api):
        pass

    def initialize(self, connection, driver_type):
        pass

    def survey(self, device):
        self.surveys += 1
        if self.is_down:
            raise OSError('no route')
        found = {
            name: driver.Observation(load=2, details=revision)
            for name, revision in self.running.copy().items()
        }
        if self.is_degraded:
            raise driver.DeviceDegraded('no disk', found)
        return found

    def ensure(self, device, resource):
        if resource['id'] in self.broken:
            raise ValueError('bad')
        self.running[resource['id']] = resource['revision']

    def remove(self, device, resource_id):
        self.running.pop(resource_id, None)

    def assign(self, **assignment):
        reported = self.device.report()['resources']
        outdated = self.device.assign(reported, assignment)
        self.device.accept(
            {'id': i, 'revision': assignment[i]} for i in outdated
        )
        return outdated

    def until(self, condition):
        support.eventually(lambda: self.device.step() and condition())

    def settle(self):
        goal = self.surveys + 3
        self.until(lambda: self.surveys >= goal)

    def outcome(self, name):
        return self.device.report()['resources'].get(name)


@pytest.fixture
def bench():
    bench = Bench()
    bench.settle()
    return bench


def test_nothing_goes_before_the_first_sync(bench):
    assert bench.running == {'orphan': 1}
    bench.assign(new=1)
    bench.until(lambda: bench.running == {'new': 1})


def test_only_what_the_server_was_asked_about_goes(bench):
    asked = bench.device.report()['resources']
    bench.running['late'] = 1
    bench.settle()
    bench.device.assign(asked, {})
    bench.settle()
    bench.until(lambda: bench.running == {'late': 1})


def test_a_kept_copy_is_left_alone(bench):
    assert bench.assign(orphan=None) == []
    bench.settle()
    assert bench.running == {'orphan': 1}
    assert bench.device.unsent_details() == {}


def test_only_changes_are_fetched_and_sent(bench):
    bench.assign(a=1, b=1)
    assert bench.assign(a=1, b=2) == ['b']
    bench.until(lambda: bench.device.unsent_details() == {'a': 1, 'b': 2})
    bench.device.mark_sent({'a': 1})
    assert bench.device.unsent_details() == {'b': 2}


def test_a_lost_resource_returns_with_no_server(bench):
    bench.assign(a=3)
    bench.until(lambda: bench.outcome('a'))
    del bench.running['a']
    bench.until(lambda: bench.running == {'a': 3})


def test_a_broken_resource_is_retried_and_holds_up_no_other(bench):
    bench.broken = set('abc')
    bench.assign(a=1, b=1, c=1, d=1)
    bench.until(lambda: bench.running == {'d': 1} and bench.outcome('a'))
    assert bench.outcome('a') == {'revision': 1, 'error': 'ValueError: bad'}
    bench.broken = set()
    bench.until(lambda: len(bench.running) == 4)


def test_a_degraded_device_is_reported_and_still_managed(bench):
    bench.is_degraded = True
    bench.settle()
    assert bench.device.report()['error'] == 'no disk'
    bench.assign(a=1)
    bench.until(lambda: bench.running == {'a': 1})
    bench.until(lambda: bench.device.unsent_details() == {'a': 1})
    bench.is_degraded = False
    bench.until(lambda: bench.device.report()['error'] is None)


def test_a_failed_device_is_reported_and_left_alone(bench):
    bench.is_down = True
    bench.settle()
    bench.assign(a=1)
    bench.settle()
    assert bench.device.report()['error'] == 'OSError: no route'
    assert bench.running == {'orphan': 1}
    bench.is_down = False
    bench.until(lambda: bench.running == {'a': 1})


def test_a_resource_that_failed_for_long_is_tried_again_soon(bench, skip_time):
    def fails_again():
        # More than any pause that a back-off could ask for.
        skip_time(60)
        goal = bench.proxy.runner.errors + 1
        bench.until(lambda: bench.proxy.runner.errors >= goal)

    bench.broken = {'a'}
    bench.assign(a=1)
    bench.until(lambda: bench.outcome('a'))
    for _ in range(6):
        fails_again()
    bench.broken = set()
    skip_time(5)
    support.eventually(
        lambda: bench.device.step() and 'a' in bench.running, timeout=15
    )
