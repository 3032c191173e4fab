# SPDX-License-Identifier: Apache-2.0
"""Check Neutron's ``service_plugins`` for two plugins of one service."""

from importlib import metadata

from neutron import manager
from oslo_config import cfg

from midonet_ext.conf import sections

_NAMESPACE = 'neutron.service_plugins'


def refuse_duplicates(name: str, plugin: type, service: type) -> None:
    """Raise if Neutron would also load another subclass of ``service``.

    Neutron would start both, and let the later one serve the API.
    """
    for listed in filter(None, cfg.CONF.service_plugins):
        loaded = _load(listed)
        required = getattr(loaded, 'required_service_plugins', ())
        # issubclass would go by method names, for a service plugin.
        if any(
            each is not plugin and service in each.__mro__
            for each in (loaded, *map(_load, required))
        ):
            problem = f'beside {name}, {_remedy(listed)}'
            raise sections.InvalidOption('DEFAULT', 'service_plugins', problem)


def _load(name: str) -> type:
    loaded: type = manager.NeutronManager.load_class_for_provider(
        _NAMESPACE, name
    )
    return loaded


def _remedy(duplicate: str) -> str:
    ours = f'midonet_{duplicate}'
    if metadata.entry_points(group=_NAMESPACE, name=ours):
        return f'replace {duplicate} with {ours}'
    return (
        f'remove {duplicate}, which loads a second plugin of the same service'
    )
