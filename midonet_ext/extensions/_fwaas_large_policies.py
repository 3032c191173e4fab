# SPDX-License-Identifier: Apache-2.0
"""The API definition of ``fwaas-large-policies``.

It redefines three of neutron-fwaas's attributes, and adds none.
"""

import collections

from neutron_lib.api import validators
from neutron_lib.api.definitions import firewall_v2

from midonet_ext._i18n import _

MAX_RULES_IN_POLICY = 50_000
MAX_PORTS_IN_GROUP = 5_000


def validate_bounded_uuid_list(data: object, limit: int) -> str | None:
    """Validate a list of at most ``limit`` distinct UUIDs.

    neutron-lib's ``uuid_list`` has no limit, and takes quadratic time.
    """
    if not isinstance(data, list):
        return str(_('%.64a is not a list') % (data,))
    if len(data) > limit:
        return str(_('The limit is %d ids') % limit)
    for item in data:
        if not isinstance(item, str) or validators.validate_uuid(item):
            return str(_('%.64a is not a valid UUID') % (item,))
    for item, count in collections.Counter(data).items():
        if count > 1:
            return str(_('Duplicate items in the list: %a') % item)
    return None


validators.add_validator(
    'midonet_bounded_uuid_list', validate_bounded_uuid_list
)


def _redefine(
    collection: str, name: str, **changes: object
) -> dict[str, dict[str, dict[str, object]]]:
    """Return one of neutron-fwaas's attributes, with changed properties."""
    stock = firewall_v2.RESOURCE_ATTRIBUTE_MAP[collection][name]
    return {collection: {name: {**stock, **changes}}}


ALIAS = 'fwaas-large-policies'
IS_SHIM_EXTENSION = False
IS_STANDARD_ATTR_EXTENSION = False
NAME = 'Large firewall policies'
API_PREFIX = firewall_v2.API_PREFIX
DESCRIPTION = (
    "List a firewall policy's rules, and limit the size of policies and "
    'groups.'
)
UPDATED_TIMESTAMP = '2026-12-26T00:00:00-00:00'
RESOURCE_ATTRIBUTE_MAP: dict[str, dict[str, dict[str, object]]] = {
    **_redefine('firewall_rules', 'firewall_policy_id', is_filter=True),
    **_redefine(
        'firewall_policies',
        'firewall_rules',
        validate={'type:midonet_bounded_uuid_list': MAX_RULES_IN_POLICY},
    ),
    **_redefine(
        'firewall_groups',
        'ports',
        validate={'type:midonet_bounded_uuid_list': MAX_PORTS_IN_GROUP},
    ),
}
SUB_RESOURCE_ATTRIBUTE_MAP: dict[str, object] = {}
ACTION_MAP: dict[str, object] = {}
ACTION_STATUS: dict[str, object] = {}
REQUIRED_EXTENSIONS = [firewall_v2.ALIAS]
OPTIONAL_EXTENSIONS: list[str] = []
