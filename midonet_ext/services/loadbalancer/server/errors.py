# SPDX-License-Identifier: Apache-2.0
"""The API's errors. Clients know them by these names."""

from neutron_lib import exceptions

from midonet_ext._i18n import _


class PoolNotFound(exceptions.NotFound):
    message = _('Pool %(id)s could not be found.')


class VipNotFound(exceptions.NotFound):
    message = _('VIP %(id)s could not be found.')


class MemberNotFound(exceptions.NotFound):
    message = _('Member %(id)s could not be found.')


class HealthMonitorNotFound(exceptions.NotFound):
    message = _('Health monitor %(id)s could not be found.')


class PoolMonitorAssociationNotFound(exceptions.NotFound):
    message = _('Pool %(pool_id)s does not have health monitor %(id)s.')


class NoEligibleBackend(exceptions.NotFound):
    message = _('No agent can take the pool (%(reasons)s).')


class NoActiveLbaasAgent(exceptions.NotFound):
    message = _('No agent hosts pool %(id)s (%(reasons)s).')


class PoolInUse(exceptions.InUse):
    message = _('Pool %(id)s has VIP %(vip_id)s. Delete that first.')


class HealthMonitorInUse(exceptions.InUse):
    message = _('Health monitor %(id)s is in use by pool %(pool_id)s.')


class PoolMonitorAssociationExists(exceptions.Conflict):
    message = _('Pool %(pool_id)s already has health monitor %(id)s.')


class VipExists(exceptions.Conflict):
    message = _('Pool %(pool_id)s already has VIP %(id)s.')


class MemberExists(exceptions.Conflict):
    message = _(
        'Pool %(pool_id)s already has member %(id)s, with this address and '
        'port.'
    )


class MemberUnreachable(exceptions.Conflict):
    message = _('The VIP cannot serve the member at %(address)s: %(reason)s.')


class PoolFull(exceptions.Conflict):
    message = _('A pool takes at most %(most)d %(what)s.')


class ProtocolMismatch(exceptions.BadRequest):
    message = _("The VIP's protocol %(vip)s is not the pool's, %(pool)s.")


class DelayOrTimeoutInvalid(exceptions.BadRequest):
    message = _('The delay must not be shorter than the timeout.')


class AddressNotAllowed(exceptions.NotAuthorized):
    """It gives no reason, as that would tell of another project's network."""

    message = _(
        "With this provider, the pool's project may not use the address "
        '%(address)s.'
    )


class ProjectMismatch(exceptions.NotAuthorized):
    message = _('A VIP and its pool must belong to the same project.')
