# SPDX-License-Identifier: Apache-2.0
"""Call the running Neutron, with the credentials that ``openstack`` takes."""

import functools
from typing import Any

import openstack

_TIMEOUT = 60


class NeutronApi:
    """The API that the ``OS_*`` variables name. It connects at first use."""

    def extension_aliases(self) -> set[str]:
        return {extension.alias for extension in self._network.extensions()}

    def delete_port(self, port_id: str) -> None:
        self._network.delete_port(port_id, ignore_missing=False)

    @functools.cached_property
    def _network(self) -> Any:
        return openstack.connect(api_timeout=_TIMEOUT).network
