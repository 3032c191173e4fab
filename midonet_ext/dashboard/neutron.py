# SPDX-License-Identifier: Apache-2.0
"""Reach Neutron's API as the user who is logged in to Horizon."""

from django import http
from openstack_dashboard.api import neutron

from midonet_ext.cli import api


def connect(request: http.HttpRequest) -> api.Client:
    return api.Client.over_sdk(neutron.networkclient(request))
