# SPDX-License-Identifier: Apache-2.0
"""The name of the device to which MidoNet binds a port."""

from neutron_lib import constants


def name(port_id: str) -> str:
    """Return the name that Nova and our interface driver give a port."""
    return f'{constants.TAP_DEVICE_PREFIX}{port_id}'[: constants.LINUX_DEV_LEN]
