# SPDX-License-Identifier: Apache-2.0
"""What the first release offered is still there.

``first-release.json`` was recorded from commit 0288973, and never changes.
"""

import ast
import configparser
import importlib
import inspect
import json
import pathlib
import pkgutil
import re

import pytest

import midonet_ext
from midonet_ext import _aliases
from midonet_ext import policies

PACKAGE = pathlib.Path(midonet_ext.__file__).parent
ROOT = PACKAGE.parent
FIRST = json.loads(
    pathlib.Path(__file__).with_name('first-release.json').read_text()
)
# These were never offered, and went when their code was merged away.
MERGED_AWAY = {
    'db.worker:Duties',
    'db.worker:Step',
}


def has_file(module):
    path = PACKAGE.joinpath(*module.split('.'))
    return path.with_suffix('.py').exists() or (
        not FIRST['modules'][module] and (path / '__init__.py').exists()
    )


@pytest.mark.parametrize(
    'module', [name for name in FIRST['modules'] if not has_file(name)]
)
def test_a_module_that_moved_has_its_old_names(module):
    old = importlib.import_module(f'midonet_ext.{module}')
    missing = {
        f'{module}:{name}'
        for name in FIRST['modules'][module].split()
        if not hasattr(old, name)
    }
    assert missing - MERGED_AWAY == set()


def test_what_was_offered_takes_the_same_arguments():
    faults = []
    for line in FIRST['signatures']:
        path, _, listed = line.rstrip(')').partition('(')
        try:
            found = pkgutil.resolve_name(f'midonet_ext.{path}')
            if line.endswith(')'):
                names = list(filter(None, listed.split(', ')))
                bound = inspect.isfunction(found) and 'self' in (
                    inspect.signature(found).parameters
                )
                signature = inspect.signature(found)
                signature.bind(*[None] * bound, *names)
                signature.bind(*[None] * bound, **dict.fromkeys(names))
                now = [n for n in signature.parameters if n in names]
                assert now == [n for n in names if n in now]
        except (
            AssertionError,
            AttributeError,
            ImportError,
            TypeError,
        ) as error:
            faults.append(f'{line}: {error}')
    assert faults == []


def test_the_entry_points_are_there():
    setup = configparser.ConfigParser()
    setup.read(ROOT / 'setup.cfg')
    for group, names in FIRST['entry_points'].items():
        listed = re.findall(r'^(\S+) =', setup['entry_points'][group], re.M)
        assert set(names) <= set(listed)


def test_the_options_are_there():
    for line in FIRST['options']:
        sample, section, name = line.split()
        text = (ROOT / 'etc' / sample).read_text()
        options = text.partition(f'{section}\n')[2].partition('\n[')[0]
        assert f'\n#{name} =' in options, line


def test_the_policy_rules_are_there():
    names = {rule.name for rule in policies.list_rules()}
    assert set(FIRST['policy_rules']) <= names


@pytest.mark.parametrize('old', [k for k in _aliases.ALIASES if ':' in k])
def test_a_renamed_name_is_found_by_its_old_one(old):
    new = pkgutil.resolve_name(f'midonet_ext.{_aliases.ALIASES[old]}')
    assert pkgutil.resolve_name(f'midonet_ext.{old}') is new


def test_an_old_name_is_the_new_object():
    from midonet_ext.common import runner as old
    from midonet_ext.runtime import runner as new

    assert old.ExpectedError is new.ExpectedError
    assert 'Runner' in old.__all__
    with pytest.raises(ImportError):
        importlib.import_module('midonet_ext.remote.nothing')


def test_our_own_code_uses_no_old_path():
    old = {f'midonet_ext.{key.replace(":", ".")}' for key in _aliases.ALIASES}
    users = {
        path.name
        for path in (*PACKAGE.rglob('*.py'), *ROOT.glob('doc/source/**/*.py'))
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
        if {node.module, f'{node.module}.{alias.name}'} & old
    }
    assert users == {pathlib.Path(__file__).name}
