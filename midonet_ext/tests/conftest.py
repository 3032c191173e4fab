# SPDX-License-Identifier: Apache-2.0
import os
import pathlib
import runpy

import hypothesis
import pytest

hypothesis.settings.register_profile(
    'seeded',
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile('seeded')

_TESTS = pathlib.Path(__file__).parent

# The tests of a group share a sandbox, and so a process. The slow groups start
# first, and the many short ones that are not listed fill the time that is
# left, so that the processes end together.
_GROUPS = (
    'production',
    'mariadb',
    'fullstack/test_firewall',
    'dashboard',
    'sqlite',
    'overlay',
    'fullstack/test_overlay',
    'services',
    'galera',
    'fullstack/test_openstack',
    'fullstack/test_extensions',
    'functional/test_overlay_takeover',
    'functional/test_faults',
    'functional/test_overlay_faults',
    'functional/test_packaging',
    'functional/test_sandbox',
    'functional/test_sandbox_upgrade',
    'fullstack/test_takeover',
    'fullstack/test_kernel',
    'unit-mariadb',
)


@pytest.fixture(scope='session', autouse=True)
def _fewer_garbage_collections(request):
    """Speed up this process and those it starts, unless it measures them."""
    bench, startup = _TESTS / 'bench', _TESTS / 'startup'
    with pytest.MonkeyPatch.context() as patch:
        if not any(bench in i.path.parents for i in request.session.items):
            runpy.run_path(startup / 'sitecustomize.py')
            patch.setenv('PYTHONPATH', str(startup), prepend=os.pathsep)
        yield


def _uses(item, *names):
    """Tell whether a test has such a fixture, or picks one by a parameter."""
    parameters = item.callspec.params if hasattr(item, 'callspec') else {}
    chosen = [value for value in parameters.values() if isinstance(value, str)]
    return not {*item.fixturenames, *chosen}.isdisjoint(names)


def _group(item):
    path = item.path.relative_to(_TESTS)
    if path.parts[0] in ('fullstack', 'functional') and len(path.parts) > 2:
        return path.parts[1]
    if path.parts[0] == 'unit':
        if _uses(item, 'mariadb', 'mariadb_engine', 'mariadb_layout'):
            return 'unit-mariadb'
    else:
        for name in 'sqlite', 'mariadb', 'galera':
            if _uses(item, name, f'{name}_cloud'):
                return name
    return str(path.with_suffix(''))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    places = {group: place for place, group in enumerate(_GROUPS)}
    items.sort(key=lambda item: places.get(_group(item), len(places)))
    for item in items:
        group = _group(item)
        item.add_marker(pytest.mark.xdist_group(group))
        if group == 'unit-mariadb':
            item.add_marker(pytest.mark.mariadb)
