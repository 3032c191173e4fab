# SPDX-License-Identifier: Apache-2.0
"""Errors that the API answers with."""

import logging

from neutron_lib import exceptions
from oslo_utils import uuidutils

from midonet_ext._i18n import _


class MidonetAgentNotFound(exceptions.NotFound):
    message = _('MidoNet agent %(id)s could not be found.')


class AgentMembershipNotFound(exceptions.NotFound):
    message = _('Agent membership %(id)s could not be found.')


class MembershipsForbidden(exceptions.NotAuthorized):
    message = _('get_agent_membership is disallowed by policy.')


class AgentAlreadyMember(exceptions.Conflict):
    message = _(
        'Agent %(holder)s is already a member, with the address '
        '%(ip_address)s.'
    )


class TunnelAddressInUse(exceptions.Conflict):
    message = _('The address %(ip_address)s is held by agent %(holder)s.')


class UnsupportedAgentOperation(exceptions.BadRequest):
    message = _('%(operation)s is not supported for MidoNet agents.')


class DeviceNotFound(exceptions.NotFound):
    message = _('Agent %(agent_id)s has no device %(id)s.')


class AgentDraining(exceptions.Conflict):
    message = _('Agent %(id)s is drained, and takes no new work.')


class InvalidRequest(exceptions.BadRequest):
    message = '%(reason)s'


def check_id(name: str, value: object) -> None:
    if not (isinstance(value, str) and uuidutils.is_uuid_like(value)):
        reason = _('%(name)s: %(value).64a is not a UUID.')
        raise InvalidRequest(reason=reason % {'name': name, 'value': value})


class ClusterUnavailable(exceptions.ServiceUnavailable):
    message = _(
        'Neutron does not know agent %(id)s, and cannot ask the MidoNet '
        'cluster about it: %(reason)s.'
    )


class _OmitOutageTraceback(logging.Filter):
    """Neutron logs every 5xx with a traceback; an outage needs one line."""

    def filter(self, record: logging.LogRecord) -> bool:
        error = record.exc_info[1] if record.exc_info else None
        if isinstance(error, ClusterUnavailable):
            record.msg = '%s %s'
            record.args = ('Answered 503.', error)
            record.exc_info = None
        return True


for _name in 'neutron.api.v2.resource', 'neutron.pecan_wsgi.hooks.translation':
    logging.getLogger(_name).addFilter(_OmitOutageTraceback())
