# SPDX-License-Identifier: Apache-2.0
from typing import Any

from openstack_dashboard.api import neutron

from midonet_ext.cli import api


def connect(request: Any) -> api.Client:
    return api.Client.over_sdk(neutron.networkclient(request))
