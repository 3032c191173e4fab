# SPDX-License-Identifier: Apache-2.0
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

# The tests of a group share a sandbox, and so a process. The slow ones start
# first, which lets the processes end together.
_GROUPS = (
    'services',
    'sqlite',
    'mariadb',
    'test_firewall',
    'test_openstack',
    'test_extensions',
    'test_faults',
    'test_packaging',
    'test_sandbox',
    'test_takeover',
    'test_kernel',
)


def _group(item):
    if 'unit' in item.path.parts[-3:]:
        return 'unit'
    if item.path.parent.name == 'services':
        return 'services'
    parameters = item.callspec.params if hasattr(item, 'callspec') else {}
    for name in 'sqlite', 'mariadb':
        has_own = f'{name}_cloud' in item.fixturenames
        if has_own or parameters.get('cloud') == name:
            return name
    return item.path.stem


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    places = {group: place for place, group in enumerate(_GROUPS)}
    items.sort(key=lambda item: places.get(_group(item), len(places)))
    for item in items:
        item.add_marker(pytest.mark.xdist_group(_group(item)))
