# SPDX-License-Identifier: Apache-2.0
"""Import it to have every table of ours in Neutron's metadata."""

from neutron.db import models_v2  # noqa: F401
from neutron.db.models import agent  # noqa: F401

from midonet_ext.db.models import firewall  # noqa: F401
from midonet_ext.db.models import inventory  # noqa: F401
from midonet_ext.db.models import loadbalancer  # noqa: F401
from midonet_ext.db.models import membership  # noqa: F401
from midonet_ext.db.models import moves  # noqa: F401
from midonet_ext.db.models import scheduler  # noqa: F401
from midonet_ext.db.models import worker  # noqa: F401
