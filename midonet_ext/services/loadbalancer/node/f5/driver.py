# SPDX-License-Identifier: Apache-2.0
"""The ``f5`` driver: several BIG-IP devices for one agent."""

from collections.abc import Iterator
import contextlib
import re
from typing import NamedTuple

from oslo_config import cfg

from midonet_ext.agent.service import driver
from midonet_ext.common import http
from midonet_ext.common import http_errors
from midonet_ext.common import service_protocol
from midonet_ext.conf import lbaas
from midonet_ext.conf import sections
from midonet_ext.runtime import runner
from midonet_ext.services.loadbalancer.node import model
from midonet_ext.services.loadbalancer.node.f5 import device as f5_device

_NAME = re.compile(r'[A-Za-z][\w.-]{0,63}', re.ASCII)
_NAME_RULE = 'takes a letter, then up to 63 letters, digits and _ . -'


class _Settings(NamedTuple):
    endpoint: http.RestEndpoint
    partition: str
    capacity: int


class F5Driver(driver.ServiceDriver):
    """Runs pools on the BIG-IP devices that the configuration lists."""

    @classmethod
    def devices(cls, conf: cfg.ConfigOpts) -> list[driver.Device]:
        return [
            driver.Device(name, settings.capacity)
            for name, settings in read_settings(conf).items()
        ]

    def initialize(self, connection: object, driver_type: str) -> None:
        self._devices = {
            name: f5_device.BigIpDevice(settings.endpoint, settings.partition)
            for name, settings in read_settings(cfg.CONF).items()
        }

    def survey(self, device: str) -> dict[str, driver.Observation]:
        with _remote_errors_as_expected():
            return self._devices[device].survey()

    def ensure(self, device: str, resource: service_protocol.Resource) -> None:
        pool = model.parse(resource)
        with _remote_errors_as_expected():
            self._devices[device].converge(pool.id, pool)

    def remove(self, device: str, resource_id: str) -> None:
        with _remote_errors_as_expected():
            self._devices[device].converge(resource_id, None)


@contextlib.contextmanager
def _remote_errors_as_expected() -> Iterator[None]:
    try:
        yield
    except http_errors.RemoteError as error:
        raise runner.ExpectedError(str(error)) from None


def read_settings(conf: cfg.ConfigOpts) -> dict[str, _Settings]:
    """Read and check each device's options, and return them by its name."""
    group = lbaas.F5_GROUP
    names = sections.read(conf, group, lbaas.F5_OPTS, ['devices'])['devices']
    devices: dict[str, _Settings] = {}
    places: dict[tuple[str, str], str] = {}
    for name in dict.fromkeys(names):
        if not _NAME.fullmatch(name):
            problem = f'{name!r}: a name {_NAME_RULE}'
            raise sections.InvalidOption(group, 'devices', problem)
        settings = devices[name] = _read_device(conf, f'{group}:{name}')
        place = settings.endpoint.uri.lower(), settings.partition
        # Each would take the other's pools for orphans.
        if (other := places.setdefault(place, name)) != name:
            problem = f'{other} and {name} have the same url and partition'
            raise sections.InvalidOption(group, 'devices', problem)
    return devices


def _read_device(conf: cfg.ConfigOpts, group: str) -> _Settings:
    required = 'url', 'username', 'password'
    options = sections.read(conf, group, lbaas.F5_DEVICE_OPTS, required)
    sections.check_url(group, 'url', options['url'], 'https://HOST[:PORT]')
    sections.check_ca_file(group, options['ca_file'])
    own = re.sub(r'[^\w.-]', '_', f'openstack_{conf.host}', flags=re.ASCII)
    partition = options['partition'] or own
    if not _NAME.fullmatch(partition) or partition.lower() == 'common':
        problem = f'it {_NAME_RULE}, and is not Common'
        raise sections.InvalidOption(group, 'partition', problem)
    endpoint = http.RestEndpoint(
        options['url'].rstrip('/'),
        options['username'],
        options['password'],
        ca_file=options['ca_file'],
        timeout=options['request_timeout'],
    )
    return _Settings(endpoint, partition, options['capacity'])
