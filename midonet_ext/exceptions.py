# SPDX-License-Identifier: Apache-2.0
"""Errors that the API answers with."""

import logging

from neutron_lib import exceptions
from oslo_utils import uuidutils

from midonet_ext._i18n import _


class MidonetAgentNotFound(exceptions.NotFound):
    """No MidoNet host has this id."""

    message = _('MidoNet agent %(id)s could not be found.')


class AgentMembershipNotFound(exceptions.NotFound):
    """The host has no membership."""

    message = _('Agent membership %(id)s could not be found.')


class MembershipsForbidden(exceptions.NotAuthorized):
    """The caller may not read memberships."""

    message = _('get_agent_membership is disallowed by policy.')


class AgentAlreadyMember(exceptions.Conflict):
    """The host has a membership already."""

    message = _(
        'Agent %(holder)s is already a member, with the address '
        '%(ip_address)s.'
    )


class TunnelAddressInUse(exceptions.Conflict):
    """Another membership has this tunnel address."""

    message = _('The address %(ip_address)s is held by agent %(holder)s.')


class UnsupportedAgentOperation(exceptions.BadRequest):
    """The operation applies only to Neutron's own agents."""

    message = _('%(operation)s is not supported for MidoNet agents.')


class DeviceNotFound(exceptions.NotFound):
    """The service agent reports no such device."""

    message = _('Agent %(agent_id)s has no device %(id)s.')


class AgentDraining(exceptions.Conflict):
    """A resource was assigned to an agent that is being drained."""

    message = _('Agent %(id)s is drained, and takes no new work.')


class InvalidRequest(exceptions.BadRequest):
    """A 400 whose whole message the caller gives."""

    message = '%(reason)s'


def check_id(name: str, value: object) -> None:
    """Raise InvalidRequest unless the value is a UUID."""
    if not (isinstance(value, str) and uuidutils.is_uuid_like(value)):
        reason = _('%(name)s: %(value).64a is not a UUID.')
        raise InvalidRequest(reason=reason % {'name': name, 'value': value})


class ClusterUnavailable(exceptions.ServiceUnavailable):
    """The request needs an answer from the cluster, which gave none."""

    message = _(
        'Neutron does not know agent %(id)s, and cannot ask the MidoNet '
        'cluster about it: %(reason)s.'
    )


class _OmitOutageTraceback(logging.Filter):
    """Logs a cluster outage as one line, in place of Neutron's traceback."""

    def filter(self, record: logging.LogRecord) -> bool:
        error = record.exc_info[1] if record.exc_info else None
        if isinstance(error, ClusterUnavailable):
            record.msg = '%s %s'
            record.args = ('Answered 503.', error)
            record.exc_info = None
        return True


for _name in 'neutron.api.v2.resource', 'neutron.pecan_wsgi.hooks.translation':
    logging.getLogger(_name).addFilter(_OmitOutageTraceback())
