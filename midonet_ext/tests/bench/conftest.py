# SPDX-License-Identifier: Apache-2.0
import pytest

from midonet_ext.tests.bench import measuring
from midonet_ext.tests.bench.firewall_drivers import in_process_agent  # noqa: F401


@pytest.fixture(scope='session')
def _figures():
    return measuring.Figures()


@pytest.fixture
def figures(_figures, capsys):
    """Prints what a benchmark records, and fails it if a target is missed."""
    yield _figures
    with capsys.disabled():
        missed = _figures.flush()
    assert missed == []
