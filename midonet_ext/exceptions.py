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


class AmbiguousTrace(exceptions.Conflict):
    """The addresses of a firewall trace fit several routers."""

    message = _(
        'These addresses fit %(count)d routers, such as %(router_ids)s. Name '
        'the first router on the way.'
    )


class InvalidRequest(exceptions.BadRequest):
    """A 400 whose whole message the caller gives."""

    message = '%(reason)s'


def check_id(name: str, value: object) -> None:
    """Raise InvalidRequest unless the value is a UUID."""
    if not (isinstance(value, str) and uuidutils.is_uuid_like(value)):
        reason = _('%(name)s: %(value).64a is not a UUID.')
        raise InvalidRequest(reason=reason % {'name': name, 'value': value})


class UnsupportedByMidonet(exceptions.BadRequest):
    """The request asks a MidoNet network for what it cannot do."""

    message = _('MidoNet networks do not support %(what)s.')


class UnsupportedByMidonetRouter(UnsupportedByMidonet):
    """The request asks a MidoNet router for what it cannot do."""

    message = _('MidoNet routers do not support %(what)s.')


class MidonetObjectNotFound(exceptions.NotFound):
    """The overlay does not send an object with this id to the cluster."""

    message = _('No object of the MidoNet overlay has the id %(id)s.')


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


class _OmitRefusalTraceback(logging.Filter):
    """Drops the traceback that ML2 logs when our driver refuses a request."""

    def filter(self, record: logging.LogRecord) -> bool:
        error = record.exc_info[1] if record.exc_info else None
        causes = getattr(error, 'inner_exceptions', [error])
        return not any(isinstance(e, UnsupportedByMidonet) for e in causes)


for _name in 'neutron.plugins.ml2.managers', 'neutron.plugins.ml2.plugin':
    logging.getLogger(_name).addFilter(_OmitRefusalTraceback())
