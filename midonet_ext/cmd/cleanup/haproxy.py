# SPDX-License-Identifier: Apache-2.0
"""Find the pools' haproxy processes, namespaces and folders."""

from collections.abc import Collection, Iterable
import functools
import pathlib
import shutil

from neutron.agent.linux import interface
from neutron.agent.linux import ip_lib
from oslo_config import cfg
import psutil

from midonet_ext.cmd.cleanup import plan as plans
from midonet_ext.common import lbaas_fields
from midonet_ext.common import netns
from midonet_ext.privileged import haproxy as privileged
from midonet_ext.services.loadbalancer.node.haproxy import wiring

_WRONG_FILES = "give the load balancer agent's files with --config-file"


def add_leftovers(
    plan: plans.Plan, conf: cfg.ConfigOpts, namespaces: Iterable[str]
) -> None:
    folder = pathlib.Path(conf.state_path, wiring.FOLDER)
    pool_ids = [
        pool_id
        for name in namespaces
        if (pool_id := name.removeprefix(wiring.PREFIX)) != name
        and _is_id(pool_id)
    ]
    _add_processes(plan, folder, pool_ids)
    if pool_ids:
        _add_namespaces(
            plan, wiring.interface_driver_class(conf)(conf), pool_ids
        )
    with plans.attempting(f'read {folder}'):
        _add_folders(plan, folder)


def _is_id(name: str) -> bool:
    return not lbaas_fields.problem(name, 'id')


def _add_processes(
    plan: plans.Plan, folder: pathlib.Path, pool_ids: Collection[str]
) -> None:
    for config, pids in sorted(_running().items()):
        pool_id, found_in = config.parent.name, config.parent.parent
        if found_in == folder:
            kill = functools.partial(privileged.kill, str(config))
            detail = f'process {", ".join(pids)}'
            plan.leftovers.append(
                plans.Leftover('haproxy', pool_id, kill, detail)
            )
        elif pool_id in pool_ids:
            plan.obstacles.append(
                f'{_WRONG_FILES}, as the haproxy of pool {pool_id} runs from '
                f'{found_in}, which is not in state_path'
            )


def _running() -> dict[pathlib.Path, list[str]]:
    """Return the ids of the pools' processes, by their configuration file."""
    found: dict[pathlib.Path, list[str]] = {}
    for process in psutil.process_iter(['cmdline']):
        match process.info['cmdline']:
            case ['haproxy', '-f', path, *_]:
                config = pathlib.Path(path)
                if _is_id(config.parent.name):
                    found.setdefault(config, []).append(str(process.pid))
    return found


def _add_namespaces(
    plan: plans.Plan,
    driver: interface.LinuxInterfaceDriver,
    pool_ids: Iterable[str],
) -> None:
    for pool_id in pool_ids:
        namespace = wiring.Namespace(pool_id, driver)
        with plans.attempting(f'read the namespace {namespace.name}'):
            devices = ip_lib.IPWrapper(namespace.name).get_devices()
        ports = [d.name for d in devices if netns.is_port_device(d.name)]
        detail = ', '.join(f'switch port of {name}' for name in ports)
        plan.leftovers.append(
            plans.Leftover(
                'namespace', namespace.name, namespace.delete, detail
            )
        )
        # With other options, the driver would miss the port on the switch.
        plan.obstacles += [
            f'{_WRONG_FILES}, as {name} was plugged with another '
            'interface_driver or ovs_use_veth'
            for name in ports
            if not name.startswith(driver.DEV_NAME_PREFIX)
        ]


def _add_folders(plan: plans.Plan, folder: pathlib.Path) -> None:
    if not folder.exists():
        return
    entries = sorted(folder.iterdir())
    ours = [path for path in entries if _is_id(path.name)]
    for path in ours:
        remove = functools.partial(shutil.rmtree, path)
        plan.leftovers.append(plans.Leftover('folder', str(path), remove))
    # An operator may have put other files there, or a file system.
    if ours == entries and not (folder.is_mount() or folder.is_symlink()):
        plan.leftovers.append(
            plans.Leftover('folder', str(folder), folder.rmdir)
        )
