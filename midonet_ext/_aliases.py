# SPDX-License-Identifier: Apache-2.0
"""Keep the import paths of earlier releases working.

When you move a module or rename a public name, add a line to the table. A
module that still exists also needs ``resolver`` as its ``__getattr__``. Our
own code uses only the new names.
"""

from collections.abc import Callable, Sequence
import importlib
from importlib import abc
from importlib import machinery
import pkgutil
import sys
import types

_PREFIX = 'midonet_ext.'

# Old paths, and what they stand for. A name after a colon is an attribute. An
# old module's other names are looked up in the module that it stands for.
ALIASES = {
    'agent.hosting': 'agent.proxy',
    'agent.hosting:HostedExtension': 'agent.proxy:ExtensionProxy',
    'common.alarm': 'runtime.faults',
    'common.alarm:Alarm': 'runtime.faults:FaultLog',
    'common.backoff': 'runtime.timing',
    'common.events': 'runtime.notifications',
    'common.repeating': 'runtime.loop',
    'common.resources:Finding': 'common.resources:AgentFinding',
    'common.runner': 'runtime.runner',
    'common.schedule': 'runtime.timing',
    'db.lbaas_models': 'db.models.loadbalancer',
    'db.lbaas_models:Member': 'db.models.loadbalancer:PoolMember',
    'db.models:DataState': 'db.models.membership:DataState',
    'db.models:Departure': 'db.models.membership:Departure',
    'db.models:Finding': 'db.models.membership:FindingRecord',
    'db.models:FirewallClock': 'db.models.firewall:FirewallClock',
    'db.models:FirewallReport': 'db.models.firewall:FirewallReport',
    'db.models:FirewallRevision': 'db.models.firewall:FirewallRevision',
    'db.models:Host': 'db.models.inventory:MirroredHost',
    'db.models:ImporterBypass': 'db.models.membership:ImporterBypass',
    'db.models:JournalState': 'db.models.membership:JournalState',
    'db.models:Lease': 'db.models.worker:Lease',
    'db.models:Membership': 'db.models.membership:Membership',
    'db.models:MirrorState': 'db.models.inventory:MirrorState',
    'db.models:SINGLETON': 'db.models.base:SINGLETON',
    'db.models:TABLE_PREFIX': 'db.models.base:TABLE_PREFIX',
    'db.models:Task': 'db.models.membership:Task',
    'db.models.inventory:Host': 'db.models.inventory:MirroredHost',
    'db.models.membership:Finding': 'db.models.membership:FindingRecord',
    'db.scheduler_models': 'db.models.scheduler',
    'db.scheduler_models:Device': 'db.models.scheduler:ServiceDevice',
    'db.scheduler_models:Drain': 'db.models.moves:Drain',
    'db.scheduler_models:Move': 'db.models.moves:MoveRecord',
    'db.worker': 'runtime.worker',
    'manage.cli': 'cmd.manage_commands',
    'manage.cli:Exit': 'cmd.manage_cli:Exit',
    'manage.cli:main': 'cmd.manage_cli:main',
    'manage.cli:Tools': 'cmd.manage_commands:CommandContext',
    'manage.health': 'cmd.health',
    'membership.auditor:Finding': 'db.models.membership:FindingRecord',
    'metrics.collector': 'cmd.metrics',
    'remote.errors': 'common.http_errors',
    'remote.http': 'common.http',
    'remote.http:Endpoint': 'common.http:RestEndpoint',
    'remote.jsonstream': 'common.jsonstream',
    'scheduler.cordon': 'scheduler.draining',
    'scheduler.cordon:covers': 'scheduler.draining:includes',
    'scheduler.failover': 'moves.failover',
    'scheduler.mover': 'moves.mover',
    'scheduler.mover:ARRIVING': 'moves.states:ARRIVING',
    'scheduler.mover:BLOCKED': 'moves.states:BLOCKED',
    'scheduler.mover:LEAVING': 'moves.states:LEAVING',
    'scheduler.mover:MOVED': 'moves.states:MOVED',
    'scheduler.mover:Move': 'moves.mover:MoveRecord',
    'scheduler.mover:Order': 'moves.mover:MoveRequest',
    'scheduler.mover:PATIENCE': 'moves.states:STEP_TIMEOUT',
    'scheduler.mover:RETURNING': 'moves.states:RETURNING',
    'scheduler.mover:UNDER_WAY': 'moves.states:UNDER_WAY',
    'scheduler.service': 'services.framework.service',
    'scheduler.service_workload': 'services.framework.workload',
    'scheduler.workload': 'moves.workload',
    'scheduler.workload:Trip': 'moves.workload:Move',
    'services.loadbalancer.fields': 'common.lbaas_fields',
    'sync.mixin': 'inventory.sync',
}


def resolver(old_module: str) -> Callable[[str], object]:
    """Return a ``__getattr__`` that finds the names which a module had."""
    old = old_module.removeprefix(_PREFIX)

    def resolve(name: str) -> object:
        if new := ALIASES.get(f'{old}:{name}'):
            return pkgutil.resolve_name(_PREFIX + new)
        if old in ALIASES and name == '__all__':
            return _public_names(old)
        if old in ALIASES and not name.startswith('__'):
            return getattr(_import(ALIASES[old]), name)
        raise AttributeError(f'module {old_module} has no attribute {name}')

    return resolve


def _import(path: str) -> types.ModuleType:
    return importlib.import_module(_PREFIX + path)


def _public_names(old: str) -> list[str]:
    moved = (key.partition(f'{old}:')[2] for key in ALIASES)
    names = {*dir(_import(ALIASES[old])), *filter(None, moved)}
    return sorted(name for name in names if not name.startswith('_'))


class _Importer:
    """Makes an old module or package. Python asks it only if no file fits."""

    def find_spec(
        self,
        name: str,
        path: Sequence[str] | None,
        target: types.ModuleType | None = None,
    ) -> machinery.ModuleSpec | None:
        if not name.startswith(_PREFIX):
            return None
        old = name.removeprefix(_PREFIX)
        if old in ALIASES:
            return machinery.ModuleSpec(name, _Loader())
        if any(key.startswith(f'{old}.') for key in ALIASES):
            return machinery.ModuleSpec(name, _Loader(), is_package=True)
        return None


class _Loader(abc.Loader):
    def exec_module(self, module: types.ModuleType) -> None:
        vars(module)['__getattr__'] = resolver(module.__name__)


def install() -> None:
    sys.meta_path.append(_Importer())
