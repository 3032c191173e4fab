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

# The tests that share a sandbox must share a process.
_GROUPS = (
    'fullstack/services/',
    'functional/test_faults.py',
    'functional/test_packaging.py',
    'functional/test_sandbox.py',
    'functional/',
    'unit/',
)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        path = str(item.path)
        group = next((g for g in _GROUPS if g in path), item.path.stem)
        item.add_marker(pytest.mark.xdist_group(group))
