# SPDX-License-Identifier: Apache-2.0
"""Reach Neutron's API as the user who is logged in to Horizon."""

from django import http
from django.utils.translation import gettext as _
from keystoneauth1 import exceptions as keystoneauth_exceptions
from openstack import exceptions as sdk_exceptions
from openstack_dashboard.api import neutron

from midonet_ext.cli import api


def connect(request: http.HttpRequest) -> api.Client:
    """Return a client whose every failure is an ``api.CommandError``."""

    def send(method: str, path: str, body: object) -> object:
        try:
            # Horizon keeps one connection for the whole request.
            client = api.Client.over_sdk(neutron.networkclient(request))
            return client.request(method, path, body)
        except (
            keystoneauth_exceptions.ClientException,
            sdk_exceptions.SDKException,
        ) as error:
            raise api.CommandError(
                _('Neutron does not answer (%s).') % type(error).__name__
            ) from error

    return api.Client(send)
