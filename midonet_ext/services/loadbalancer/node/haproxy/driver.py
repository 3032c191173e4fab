# SPDX-License-Identifier: Apache-2.0
"""The ``haproxy`` driver: a namespace and a process for each pool."""

from collections.abc import Iterator
import contextlib
import errno
import functools
import os
import pathlib
import pwd
import re
import shutil
import tempfile

from neutron.agent.common import utils as agent_utils
from neutron.agent.linux import ip_lib
from oslo_config import cfg
from oslo_log import log as logging
from oslo_utils import fileutils

from midonet_ext.agent import standby
from midonet_ext.agent.service import driver
from midonet_ext.common import lbaas_fields
from midonet_ext.common import service_protocol
from midonet_ext.conf import lbaas
from midonet_ext.conf import sections
from midonet_ext.runtime import runner
from midonet_ext.runtime import timing
from midonet_ext.services.loadbalancer.node import model
from midonet_ext.services.loadbalancer.node.haproxy import config
from midonet_ext.services.loadbalancer.node.haproxy import process
from midonet_ext.services.loadbalancer.node.haproxy import wiring

LOG = logging.getLogger(__name__)

_GROUP = lbaas.HAPROXY_GROUP
_NOT_INSTALLED = 'haproxy is not installed'
# With a pool's folder and haproxy's own suffix, it must fit a socket's name.
_STATE_PATH = re.compile(r"/[^'\n]{0,47}")
# Seconds. It is below the default of extension_timeout.
_PORT_TIMEOUT = 20
_DISK_ERRORS = errno.EROFS, errno.ENOSPC, errno.EDQUOT, errno.EACCES


@contextlib.contextmanager
def _disk_errors_as_expected() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in _DISK_ERRORS:
            raise runner.ExpectedError(str(error)) from None
        raise


class HaproxyDriver(driver.ServiceDriver):
    """Runs each pool in its own haproxy process and network namespace."""

    @classmethod
    def devices(cls, conf: cfg.ConfigOpts) -> list[driver.Device]:
        options = sections.read(conf, _GROUP, lbaas.HAPROXY_OPTS)
        try:
            pwd.getpwnam(options['user'])
        except KeyError:
            problem = f'there is no user {options["user"]}'
            raise sections.InvalidOption(_GROUP, 'user', problem) from None
        if not _STATE_PATH.fullmatch(conf.state_path):
            raise sections.InvalidOption(
                'DEFAULT',
                'state_path',
                'haproxy needs an absolute path of at most 48 characters',
            )
        wiring.interface_driver_class(conf)
        return [driver.Device('haproxy', options['capacity'], parallelism=4)]

    def initialize(self, connection: object, driver_type: str) -> None:
        if not shutil.which('haproxy'):
            raise runner.ExpectedError(_NOT_INSTALLED)
        self._interfaces = agent_utils.load_interface_driver(cfg.CONF)
        self._folder = pathlib.Path(cfg.CONF.state_path, wiring.FOLDER)
        fileutils.ensure_tree(str(self._folder), 0o700)
        # The revision at which each pool's port was bound to this host.
        self._bound: dict[str, int] = {}

    def survey(self, device: str) -> dict[str, driver.Observation]:
        problem = self._find_problem()
        namespaces = filter(
            lambda name: name.startswith(wiring.PREFIX),
            ip_lib.list_network_namespaces(),
        )
        names = {
            *(name.removeprefix(wiring.PREFIX) for name in namespaces),
            *os.listdir(self._folder),
        }
        found = {
            pool_id: self._process(pool_id).observe()
            for pool_id in names
            if not lbaas_fields.problem(pool_id, 'id')
        }
        if problem:
            raise driver.DeviceDegraded(problem, found)
        return found

    @_disk_errors_as_expected()
    def ensure(self, device: str, resource: service_protocol.Resource) -> None:
        pool = model.parse(resource)
        haproxy = self._process(pool.id)
        fileutils.ensure_tree(str(haproxy.folder), 0o700)
        if pool.vip is None:
            self._take_down(pool.id)
            return
        wanted = config.render(pool, pool.vip, _settings(haproxy))
        # First, so that a bad configuration takes no port from another node.
        is_staged = haproxy.stage(wanted)
        port, namespace = pool.vip.port, wiring.PREFIX + pool.id
        must_bind = self._must_bind(pool, port)
        # A copy on the port's present host serves until this one is ready.
        is_new = wiring.Namespace(pool.id, self._interfaces).plug(
            port, muted=must_bind and port.host is not None
        )
        if must_bind:
            self._bind(pool)
        is_taking_over = standby.is_muted(namespace)
        if is_taking_over:
            self._wait_for_port(pool)
            # haproxy starts only now, or its first health checks would fail.
            standby.unmute(namespace)
        if is_staged:
            haproxy.activate(wanted)
        if is_new or must_bind or is_taking_over:
            standby.announce_repeatedly(namespace)
        if must_bind and port.host:
            LOG.info('Moved pool %s here from %s', pool.id, port.host)

    @_disk_errors_as_expected()
    def remove(self, device: str, resource_id: str) -> None:
        self._take_down(resource_id)
        self._process(resource_id).delete()
        self._bound.pop(resource_id, None)

    def _find_problem(self) -> str | None:
        """Return why this node could not start a new pool, if it could not."""
        if not shutil.which('haproxy'):
            return _NOT_INSTALLED
        try:
            fileutils.ensure_tree(str(self._folder), 0o700)
            with tempfile.TemporaryFile(dir=self._folder, buffering=0) as file:
                # A full disk still takes an empty file.
                file.write(b'\n')
        except OSError as error:
            return f'cannot write to {self._folder}: {error.strerror}'
        return None

    def _take_down(self, pool_id: str) -> None:
        """Free the VIP's address, even if the files cannot be changed."""
        try:
            self._process(pool_id).stop()
        finally:
            wiring.Namespace(pool_id, self._interfaces).delete()

    def _process(self, pool_id: str) -> process.Process:
        return process.Process(self._folder / pool_id, wiring.PREFIX + pool_id)

    def _must_bind(self, pool: model.Pool, port: model.Port) -> bool:
        """If not, a pool can be repaired even while the server is down."""
        return (
            cfg.CONF.host != port.host
            and self._bound.get(pool.id) != pool.revision
        )

    def _bind(self, pool: model.Pool) -> None:
        """Have the server bind the VIP's port to this host."""
        if not self.agent_api.call('bind_vip_port', pool_id=pool.id):
            raise runner.ExpectedError('the pool has left this host')
        self._bound[pool.id] = pool.revision

    def _wait_for_port(self, pool: model.Pool) -> None:
        """Wait until this host's L2 agent has wired the VIP's port."""
        is_up = functools.partial(
            self.agent_api.call, 'is_vip_port_up', pool_id=pool.id
        )
        if not timing.wait_for(is_up, _PORT_TIMEOUT):
            self._bound.pop(pool.id, None)
            raise runner.ExpectedError("the VIP's port does not come up")


def _settings(haproxy: process.Process) -> config.Settings:
    options = cfg.CONF[_GROUP]
    user = pwd.getpwnam(options.user)
    return config.Settings(
        uid=user.pw_uid,
        gid=user.pw_gid,
        agent_uid=os.geteuid(),
        threads=min(options.threads, len(os.sched_getaffinity(0))),
        max_connections=options.max_connections,
        socket=str(haproxy.socket),
        state_file=str(haproxy.state_file),
    )
