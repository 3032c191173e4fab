# SPDX-License-Identifier: Apache-2.0
"""The API's errors. Clients know them by these names."""

from neutron_lib import exceptions

from midonet_ext._i18n import _


class PoolNotFound(exceptions.NotFound):
    """The pool does not exist, or the caller may not see it."""

    message = _('Pool %(id)s could not be found.')


class VipNotFound(exceptions.NotFound):
    """The VIP does not exist, or the caller may not see it."""

    message = _('VIP %(id)s could not be found.')


class MemberNotFound(exceptions.NotFound):
    """The member does not exist, or the caller may not see it."""

    message = _('Member %(id)s could not be found.')


class HealthMonitorNotFound(exceptions.NotFound):
    """The health monitor does not exist, or the caller may not see it."""

    message = _('Health monitor %(id)s could not be found.')


class PoolMonitorAssociationNotFound(exceptions.NotFound):
    """The monitor that is to be removed is not linked to the pool."""

    message = _('Pool %(pool_id)s does not have health monitor %(id)s.')


class NoEligibleBackend(exceptions.NotFound):
    """Scheduling found no device for a pool."""

    message = _('No agent can take the pool (%(reasons)s).')


class NoActiveLbaasAgent(exceptions.NotFound):
    """An existing pool has lost its agent, and has no new one."""

    message = _('No agent hosts pool %(id)s (%(reasons)s).')


class PoolInUse(exceptions.InUse):
    """A pool cannot be deleted while it has a VIP."""

    message = _('Pool %(id)s has VIP %(vip_id)s. Delete that first.')


class HealthMonitorInUse(exceptions.InUse):
    """A health monitor cannot be deleted while a pool uses it."""

    message = _('Health monitor %(id)s is in use by pool %(pool_id)s.')


class PoolMonitorAssociationExists(exceptions.Conflict):
    """The monitor that is to be added is already linked to the pool."""

    message = _('Pool %(pool_id)s already has health monitor %(id)s.')


class VipExists(exceptions.Conflict):
    """A pool can have only one VIP."""

    message = _('Pool %(pool_id)s already has VIP %(id)s.')


class MemberExists(exceptions.Conflict):
    """A pool's members must differ in their address or port."""

    message = _(
        'Pool %(pool_id)s already has member %(id)s, with this address and '
        'port.'
    )


class MemberUnreachable(exceptions.Conflict):
    """The VIP's port could never send traffic to the member."""

    message = _('The VIP cannot serve the member at %(address)s: %(reason)s.')


class PoolFull(exceptions.Conflict):
    """The pool has reached its limit of members or of health monitors."""

    message = _('A pool takes at most %(most)d %(what)s.')


class ProtocolMismatch(exceptions.BadRequest):
    """A VIP must have the protocol of its pool."""

    message = _("The VIP's protocol %(vip)s is not the pool's, %(pool)s.")


class DelayOrTimeoutInvalid(exceptions.BadRequest):
    """A monitor's check must time out before the next one starts."""

    message = _('The delay must not be shorter than the timeout.')


class AddressNotAllowed(exceptions.NotAuthorized):
    """A shared device may not use this address for the pool's project.

    The message gives no reason, as that would tell of another project's
    network.
    """

    message = _(
        "With this provider, the pool's project may not use the address "
        '%(address)s.'
    )


class ProjectMismatch(exceptions.NotAuthorized):
    """A VIP cannot be put on another project's pool."""

    message = _('A VIP and its pool must belong to the same project.')
