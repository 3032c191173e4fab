# SPDX-License-Identifier: Apache-2.0
"""Import it to have every table of ours in Neutron's metadata."""

from neutron.db import models_v2  # noqa: F401
from neutron.db.models import agent  # noqa: F401

from midonet_ext.db import lbaas_models  # noqa: F401
from midonet_ext.db import models  # noqa: F401
from midonet_ext.db import scheduler_models  # noqa: F401
