# SPDX-License-Identifier: Apache-2.0
from oslo_utils import timeutils
import pytest


@pytest.fixture
def clock(monkeypatch):
    """Return a function that moves the wall clock forward."""
    start, steps = timeutils.utcnow(), []
    monkeypatch.setattr(timeutils, 'utcnow', lambda: sum(steps, start))
    return steps.append
