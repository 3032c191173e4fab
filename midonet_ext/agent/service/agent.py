# SPDX-License-Identifier: Apache-2.0
"""An agent that runs a service's resources, whatever the service."""

import sys
import threading
from typing import ClassVar, cast

from neutron.agent import rpc as agent_rpc
from neutron.common import config as common_config
from neutron.conf.agent import common as agent_config
from neutron.conf.plugins.ml2.drivers import ovs_conf
from neutron_lib import context as n_context
from neutron_lib import rpc as n_rpc
from neutron_lib.agent import constants as agent_constants
from neutron_lib.agent import topics
from oslo_config import cfg
from oslo_log import log as logging
import oslo_messaging
from oslo_service import service

from midonet_ext.agent import manager
from midonet_ext.agent.service import converger
from midonet_ext.agent.service import driver
from midonet_ext.common import plugins
from midonet_ext.common import rpc
from midonet_ext.common import service_protocol as protocol
from midonet_ext.conf import agent as agent_conf
from midonet_ext.conf import sections
from midonet_ext.runtime import loop
from midonet_ext.runtime import timing

LOG = logging.getLogger(__name__)

# The agent syncs this often even unasked, in case a wake-up was lost.
_SYNC_INTERVAL = 10
_FETCH_SIZE = 50


class _AgentEndpoint:
    """Receives the server's casts, which only ask the agent to sync."""

    target = oslo_messaging.Target(version=protocol.VERSION)

    def __init__(self, sync_requested: threading.Event) -> None:
        self._sync_requested = sync_requested

    def wake(self, context: n_context.Context) -> None:
        self._sync_requested.set()


class ServiceAgent(n_rpc.Service):
    """The base class of an agent that runs resources through drivers.

    A subclass sets the three class attributes, and its command calls
    ``main``. The constructor only checks the options. ``start`` follows the
    fork, and starts a loop for the state reports, one for syncing with the
    server, and one for each device.
    """

    kind: ClassVar[protocol.Kind]
    # The entry point group of the service's drivers.
    driver_namespace: ClassVar[str]
    # The drivers to load if ``extension_drivers`` is empty.
    default_drivers: ClassVar[list[str]]

    def __init__(self, conf: cfg.ConfigOpts) -> None:
        self.conf = conf
        self._sync_requested = threading.Event()
        self._stopping = threading.Event()
        self._is_first_report = True
        self._syncs = timing.Schedule(_SYNC_INTERVAL)
        rpc.reconnect_promptly()
        super().__init__(
            conf.host,
            self.kind.agent_topic,
            _AgentEndpoint(self._sync_requested),
        )
        agent_conf.warn_of_ignored_lines(conf, agent_conf.SERVICE_OPTS)
        self.drivers = manager.AgentExtensionManager(
            self.driver_namespace,
            driver.ServiceDriver,
            conf.extension_drivers or self.default_drivers,
            conf.extension_timeout,
        )
        self._devices: dict[str, converger.DeviceConverger] = {}
        for proxy in self.drivers.proxies:
            driver_class = cast(type[driver.ServiceDriver], proxy.plugin)
            for device in driver_class.devices(conf):
                if device.name in self._devices:
                    raise plugins.CannotLoad(
                        f'two devices are called {device.name}'
                    )
                self._devices[device.name] = converger.DeviceConverger(
                    proxy,
                    device,
                    conf.survey_interval,
                    self._sync_requested.set,
                )

    @classmethod
    def main(cls) -> None:
        """Read the options, and run the agent until it is told to end."""
        conf = cfg.CONF
        common_config.register_common_config_options()
        agent_config.register_agent_state_opts_helper(conf)
        agent_config.register_availability_zone_opts_helper(conf)
        agent_config.register_interface_driver_opts_helper(conf)
        agent_config.register_interface_opts(conf)
        ovs_conf.register_ovs_opts(conf)
        agent_config.register_root_helper(conf)
        conf.register_opts(agent_conf.SERVICE_OPTS)
        try:
            common_config.init(sys.argv[1:])
            agent_config.setup_logging()
            agent_config.setup_privsep()
            agent = cls(conf)
        except plugins.CannotLoad as error:
            sys.exit(f'ERROR: extension_drivers: {error}')
        except (cfg.Error, sections.InvalidOption) as error:
            sys.exit(f'ERROR: {error}')
        except UnicodeDecodeError as error:
            sys.exit(f'ERROR: a config file is not {error.encoding} text')
        service.launch(conf, agent, restart_method='mutate').wait()

    def configurations(self) -> dict[str, object]:
        """Return the ``configurations`` of the agent's state report."""
        reports = [device.report() for device in self._devices.values()]
        return {
            'device_drivers': [proxy.name for proxy in self.drivers.proxies],
            'capacity': sum(report['capacity'] for report in reports),
            'load': sum(report['load'] for report in reports),
            'instances': sum(len(report['resources']) for report in reports),
            **self.drivers.report(),
        }

    def start(self) -> None:
        super().start()
        self._server = rpc.ServerClient(
            f"the server's {self.kind.resource} service",
            self.kind.server_topic,
            protocol.VERSION,
        )
        self._heartbeats = agent_rpc.PluginReportStateAPI(topics.REPORTS)
        # The default timeout is report_interval. Waiting that long for a lost
        # report would leave the agent shown as dead after an outage.
        self._heartbeats.timeout = timing.MAX_RETRY_DELAY
        self._start_loop('report its state', self._report_state)
        self.drivers.initialize(self.conn, self.kind.resource, self._server)
        self._start_loop('sync with the server', self._sync)
        for name, device in self._devices.items():
            self._start_loop(f'manage {name}', device.step)
        LOG.info('%s started', self.kind.agent_type)

    def stop(self) -> None:
        self._stopping.set()
        self.drivers.stop()
        super().stop()

    def _start_loop(self, job: str, step: loop.Step) -> None:
        loop.start('The agent', job, step, self._stopping)

    def _report_state(self) -> float:
        state = {
            'agent_type': self.kind.agent_type,
            'binary': self.kind.binary,
            'host': self.host,
            'topic': self.topic,
            'availability_zone': self.conf.AGENT.availability_zone,
            'configurations': self.configurations(),
            'start_flag': self._is_first_report,
        }
        context = n_context.get_admin_context_without_session()
        with rpc.asking('the server'):
            status = self._heartbeats.report_state(context, state, True)
        self._is_first_report = False
        if status != agent_constants.AGENT_ALIVE:
            self._sync_requested.set()
        return float(self.conf.AGENT.report_interval)

    def _sync(self) -> float:
        """Wait until a sync is requested or due, and do it."""
        self._sync_requested.wait(self._syncs.due_in)
        self._sync_requested.clear()
        with self._syncs.run():
            self._exchange_reports()
        # The cooldown turns a burst of changes into few calls.
        return self._syncs.cooldown_left

    def _exchange_reports(self) -> None:
        report = {name: d.report() for name, d in self._devices.items()}
        assignments = self._server.call('sync', report=report) or {}
        for name, assignment in assignments.items():
            device = self._devices[name]
            outdated = device.assign(report[name]['resources'], assignment)
            for start in range(0, len(outdated), _FETCH_SIZE):
                ids = outdated[start : start + _FETCH_SIZE]
                device.accept(self._server.call('fetch', ids=ids))
            if details := device.unsent_details():
                self._server.call('observe', seen=details)
                device.mark_sent(details)
