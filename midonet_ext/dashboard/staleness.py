# SPDX-License-Identifier: Apache-2.0
"""Warn that what Neutron knows of MidoNet's hosts is out of date."""

import datetime

from django import http
from django import template
from django.template import response
from django.utils import timesince
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views import generic

from midonet_ext.cli import api
from midonet_ext.common import resources
from midonet_ext.dashboard import neutron
from midonet_ext.dashboard import panel

_HEADER = """{% if stale %}
<span id="midonet_stale" class="label label-warning" title="{{ stale }}">
  <span class="fa fa-warning"></span> {{ summary }}
</span>
{% endif %}"""


def read(request: http.HttpRequest) -> resources.Cluster | None:
    """Return None if Neutron runs without MidoNet."""
    try:
        return neutron.connect(request).cluster()
    except api.NotFound:
        return None
    except api.CommandError as error:
        cause = str(error)
        return {'stale': True, 'read_at': None, 'error': cause, 'findings': []}


def warning(cluster: resources.Cluster | None) -> str | None:
    """Say since when the data is stale and why, or return None."""
    if not (cluster and cluster['stale']):
        return None
    cause = cluster['error'] or _('No sync worker is reading them.')
    sentences: str = _(
        '%(summary)s. Hosts are shown as they were then, and changes to '
        'memberships are stored but may not be in force. Cause: %(cause)s'
    )
    return sentences % {'summary': _summary(cluster), 'cause': cause}


def _summary(cluster: resources.Cluster) -> str:
    if not cluster['read_at']:
        return str(_('MidoNet data is stale'))
    read_at = datetime.datetime.fromisoformat(cluster['read_at'])
    since: str = _('MidoNet data is stale since %(time)s (%(age)s ago)')
    return since % {
        'time': f'{timezone.localtime(read_at):%Y-%m-%d %H:%M:%S %Z}',
        'age': timesince.timesince(read_at),
    }


class HeaderView(generic.View):
    """Puts the warning in the top bar of every page, Horizon's own too."""

    def get(self, request: http.HttpRequest) -> http.HttpResponse:
        context = {}
        if panel.MidonetHosts().allowed({'request': request}):
            cluster = read(request)
            if cluster and cluster['stale']:
                context = {
                    'stale': warning(cluster),
                    'summary': _summary(cluster),
                }
        header = template.engines['django'].from_string(_HEADER)
        return response.SimpleTemplateResponse(header, context)
