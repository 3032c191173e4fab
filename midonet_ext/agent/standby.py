# SPDX-License-Identifier: Apache-2.0
"""Keep a second copy of a port off the network until it is to serve.

During a move, two nodes have a device with the port's MAC address. The
switches send the port's traffic to whichever of them spoke last. So the copy
that is not to serve is muted: its namespace neither sends nor receives.
"""

import pathlib
import threading
import time

from neutron.agent.linux import interface
from oslo_config import cfg
from oslo_log import log as logging

from midonet_ext.privileged import links
from midonet_ext.privileged import nftables
from midonet_ext.runtime import loop

LOG = logging.getLogger(__name__)

_TABLES = 'inet midonet_standby', 'netdev midonet_standby'
# Adding a table first makes this work whether or not it exists.
_REMOVAL = ''.join(f'add table {t}\ndelete table {t}\n' for t in _TABLES)
_DROP = (
    'add chain {} {} {{ type filter hook {} priority -400; policy drop; }}\n'
)

# An old copy takes the traffic back with each frame that it sends before it
# is removed. So the new one announces itself this often, for this long.
_ANNOUNCE_INTERVAL, _ANNOUNCE_SECONDS = 0.2, 10


def mute(namespace: str) -> None:
    """Cut a namespace off, with the devices that it has at present.

    A move works without this, only with a longer gap. So if nft fails, that
    is logged and not raised.
    """
    inet, netdev = _TABLES
    # The first table also covers a device that is plugged later. Only the
    # second sees ARP.
    chains = [(inet, hook, hook) for hook in ('prerouting', 'postrouting')]
    for number, device in enumerate(links.port_devices(namespace)):
        chains.append((netdev, f'port{number}', f'egress device "{device}"'))
    script = _REMOVAL + ''.join(f'add table {table}\n' for table in _TABLES)
    script += ''.join(_DROP.format(*chain) for chain in chains)
    was_muted, marker = is_muted(namespace), _marker(namespace)
    marker.parent.mkdir(parents=True, exist_ok=True)
    marker.touch()
    error, _ = nftables.load(namespace, script)
    if error:
        LOG.warning('Cannot mute %s: %s', namespace, error)
        if not was_muted:
            forget(namespace)


def is_muted(namespace: str) -> bool:
    return _marker(namespace).exists()


def unmute(namespace: str) -> None:
    """Undo ``mute``, also that of an earlier run of the agent."""
    if is_muted(namespace):
        error, _ = nftables.load(namespace, _REMOVAL)
        if error:
            raise OSError(f'cannot unmute {namespace}: {error}')
        forget(namespace)


def forget(namespace: str) -> None:
    """Call this once a namespace has been deleted."""
    if is_muted(namespace):
        _marker(namespace).unlink(missing_ok=True)


def muted_namespaces() -> list[str]:
    """Return the names of the namespaces that are marked as muted."""
    return sorted(path.name for path in marker_folder().glob('*'))


def marker_folder() -> pathlib.Path:
    """A file there marks each muted namespace, so that a restart knows it."""
    return pathlib.Path(cfg.CONF.state_path, 'muted')


def announce_repeatedly(namespace: str) -> None:
    """Draw the traffic of a namespace's ports here, in the background."""
    done, ends_at = threading.Event(), time.monotonic() + _ANNOUNCE_SECONDS

    def announce() -> float:
        if time.monotonic() > ends_at:
            done.set()
        links.announce(namespace)
        return _ANNOUNCE_INTERVAL

    loop.start('The agent', f'announce {namespace}', announce, done)


class MutingDriver:
    """Wraps an interface driver, and mutes the namespaces that it plugs."""

    def __init__(self, driver: interface.LinuxInterfaceDriver) -> None:
        self.driver = driver

    def __getattr__(self, name: str) -> object:
        return getattr(self.driver, name)

    def plug(self, *args: object, namespace: str, **kwargs: object) -> None:
        if not is_muted(namespace):
            mute(namespace)
        self.driver.plug(*args, namespace=namespace, **kwargs)
        mute(namespace)


def _marker(namespace: str) -> pathlib.Path:
    return marker_folder() / namespace
