# SPDX-License-Identifier: Apache-2.0
"""One pool's haproxy, and its folder."""

import contextlib
import csv
import json
import pathlib
import re
import shutil
import socket
import subprocess

from midonet_ext.agent.service import driver
from midonet_ext.common import netns
from midonet_ext.privileged import haproxy as privileged
from midonet_ext.runtime import runner
from midonet_ext.runtime import timing
from midonet_ext.services.loadbalancer.node import model
from midonet_ext.services.loadbalancer.node.haproxy import config as renderer

_TIMEOUT = 5
_CHECK_TIMEOUT = 60
_PEER_SYNC_TIMEOUT = 12
# The flags of a peers section that has heard, or given up on, all peers.
_SYNCED = 0b11


class HaproxyFailed(runner.ExpectedError):
    """haproxy has rejected a configuration, or has not started."""


class Process:
    """Starts, reloads, observes and stops one pool's haproxy.

    To apply a configuration, call ``stage``, and if that returns True,
    ``activate``. All state is in the pool's folder, so it outlives the agent.
    """

    def __init__(self, folder: pathlib.Path, namespace: str) -> None:
        self.folder = folder
        self.socket = folder / 'sock'
        self.state_file = folder / 'servers.state'
        self._namespace = namespace
        self._config = folder / 'haproxy.cfg'
        self._candidate = folder / 'haproxy.cfg.new'
        self._pid_file = folder / 'pid'
        # The counters of the processes that reloads have replaced.
        self._earlier_totals_file = folder / 'counters.json'

    @property
    def should_run(self) -> bool:
        return self._config.exists()

    def stage(self, config: renderer.Config) -> bool:
        """Check a configuration. Return False if it is running already."""
        if self._runs(config):
            return False
        self.state_file.write_text('1\n')
        self._candidate.write_text(config.text)
        result = subprocess.run(
            ['haproxy', '-c', '-f', self._candidate],
            capture_output=True,
            text=True,
            timeout=_CHECK_TIMEOUT,
        )
        if result.returncode:
            self._candidate.replace(self.folder / 'haproxy.cfg.rejected')
            raise HaproxyFailed(privileged.explain(result))
        return True

    def activate(self, config: renderer.Config) -> None:
        """Start haproxy with the staged configuration, or reload it."""
        self._candidate.replace(self._config)
        counters, old_pid = model.Counters(), self._info().get('Pid')
        if old_pid:
            with contextlib.suppress(OSError):
                timing.wait_for(self._can_hand_over, _PEER_SYNC_TIMEOUT)
                self.state_file.write_text(self._command('show servers state'))
                counters, _ = self._read_stats()
        else:
            # One that does not answer may still take connections.
            privileged.kill(str(self._config))
        if error := privileged.start(
            self._namespace,
            str(self._config),
            str(self._pid_file),
            str(self.socket) if old_pid else None,
        ):
            raise HaproxyFailed(error)
        self._earlier_totals_file.write_text(json.dumps(counters[:3]))
        if not timing.wait_for(lambda: self._runs(config), _TIMEOUT):
            raise HaproxyFailed('haproxy has started, but does not answer')

    def observe(self) -> driver.Observation:
        if not self.should_run:
            return model.observation(model.Counters())
        try:
            counters, failing = self._read_stats()
            is_plugged = any(map(netns.is_port_device, self._devices()))
        except (OSError, LookupError, ValueError):
            return driver.Observation(intact=False)
        return model.observation(counters, failing, is_plugged)

    def stop(self) -> None:
        privileged.kill(str(self._config))
        self._config.unlink(missing_ok=True)

    def delete(self) -> None:
        with contextlib.suppress(FileNotFoundError):
            shutil.rmtree(self.folder)

    def _devices(self) -> list[str]:
        """Return the names of the network devices that haproxy sees."""
        table = pathlib.Path(f'/proc/{self._info()["Pid"]}/net/dev')
        return re.findall(r'^ *([^\s:]+):', table.read_text(), re.MULTILINE)

    def _runs(self, config: renderer.Config) -> bool:
        return self._info().get('description') == config.digest

    def _can_hand_over(self) -> bool:
        """Return whether a reload would keep the stick table.

        A new haproxy passes on no table while it still waits to receive one.
        """
        if not re.search('used:[1-9]', self._command('show table')):
            return True
        flags = re.search(r'flags=0x(\w+)', self._command('show peers'))
        return not flags or int(flags[1], 16) & _SYNCED == _SYNCED

    def _read_stats(self) -> tuple[model.Counters, list[str]]:
        """Return the counters, and the ids of the members that are down."""
        rows = list(csv.DictReader(self._command('show stat').splitlines()))
        front = next((r for r in rows if r['svname'] == 'FRONTEND'), None)
        if front is None:
            raise OSError('haproxy shows no frontend')
        earlier = [0, 0, 0]
        with contextlib.suppress(OSError, ValueError):
            earlier = json.loads(self._earlier_totals_file.read_text())
        totals = (
            int(front[column]) + more
            for column, more in zip(
                ('bin', 'bout', 'stot'), earlier, strict=True
            )
        )
        failing = [
            row['svname']
            for row in rows
            if row['svname'] != 'BACKEND' and row['status'].startswith('DOWN')
        ]
        return model.Counters._make([*totals, int(front['scur'])]), failing

    def _info(self) -> dict[str, str]:
        """Return the fields of ``show info``; none if haproxy is silent."""
        try:
            lines = self._command('show info').splitlines()
        except OSError:
            return {}
        return {k: v for k, _, v in (line.partition(': ') for line in lines)}

    def _command(self, command: str) -> str:
        """Run a command on haproxy's admin socket, and return its output."""
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(_TIMEOUT)
            connection.connect(str(self.socket))
            connection.sendall(f'{command}\n'.encode())
            with connection.makefile() as answer:
                return answer.read()
