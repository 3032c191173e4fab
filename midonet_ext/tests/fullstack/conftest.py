# SPDX-License-Identifier: Apache-2.0
import contextlib

import pytest

from midonet_ext.tests import firewalls
from midonet_ext.tests.fullstack import networks


@pytest.fixture
def cloud(_cloud):
    """Each module defines its own ``_cloud``."""
    yield _cloud
    _cloud.check_logs()


@pytest.fixture
def api(cloud):
    return firewalls.Api(cloud)


@pytest.fixture
def new_site(api):
    with contextlib.ExitStack() as stack:
        yield lambda **options: networks.Site(api, stack, **options)
