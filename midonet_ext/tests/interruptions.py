# SPDX-License-Identifier: Apache-2.0
"""A service plugin that cuts a request off from the database on demand.

What the request leaves behind is what a crash of the server would leave.
"""

import collections

from neutron_lib.services import base
from oslo_context import context
import sqlalchemy as sa

PLUGIN = f'{__name__}.Plugin'
_USER = 'interrupted-after-'


def after(commits):
    """Return the headers of an admin who gets only so many commits."""
    return {
        'X-User-Id': f'{_USER}{commits}',
        'X-Project-Id': 'admin',
        'X-Roles': 'admin',
    }


class Plugin(base.ServicePluginBase):
    """Counts the commits of each request."""

    filter_validation_support = True

    def __init__(self):
        super().__init__()
        self._commits = collections.Counter()
        sa.event.listen(sa.Engine, 'commit', self._count)
        sa.event.listen(sa.Engine, 'before_execute', self._check)

    def get_plugin_type(self):
        return 'interruptions'

    def get_plugin_description(self):
        return __doc__

    def _count(self, connection):
        if request := _chosen_request():
            self._commits[request.request_id] += 1

    def _check(self, *statement):
        if request := _chosen_request():
            allowed = int(request.user_id.removeprefix(_USER))
            if self._commits[request.request_id] >= allowed:
                raise RuntimeError('The request was interrupted.')


def _chosen_request():
    request = context.get_current()
    is_chosen = request and (request.user_id or '').startswith(_USER)
    return request if is_chosen else None
