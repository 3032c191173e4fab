# SPDX-License-Identifier: Apache-2.0
"""The words for a host's states, in tables and in filters."""

from django.utils.translation import gettext_lazy as _

from midonet_ext import constants

STATES = {
    constants.UP: _('Up'),
    constants.DOWN: _('Down'),
    constants.GONE: _('Gone from MidoNet'),
}
MEMBERSHIPS = {
    constants.NOT_ADMITTED: _('Not admitted'),
    constants.PENDING: _('Pending: stored, not yet in force'),
    constants.ACTIVE: _('Active'),
    constants.ERROR: _('Error'),
    constants.REMOVING: _('Removing: may still be in force'),
}
FINDINGS = {
    'address_missing': _('Tunnel address missing'),
    'member_dead': _('Member is down'),
    'member_gone': _('Member is gone'),
    'other_zone': _('In another zone'),
    'unknown_member': _('In the zone, not admitted'),
    'unreadable_host': _('Unreadable'),
}
