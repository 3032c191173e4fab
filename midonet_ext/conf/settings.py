# SPDX-License-Identifier: Apache-2.0
"""The ``[midonet]`` options, checked once at start-up."""

import dataclasses

from oslo_config import cfg

from midonet_ext import constants
from midonet_ext.common import http
from midonet_ext.conf import midonet
from midonet_ext.conf import sections


@dataclasses.dataclass(frozen=True)
class Settings:
    """The values of the ``[midonet]`` options. See load()."""

    endpoint: http.RestEndpoint
    cluster_ip: str | None
    cluster_port: int
    poll_interval: float
    tunnel_protocol: str
    task_delivery: str
    task_retention: float
    prune_unknown_members: bool

    @property
    def uses_importer(self) -> bool:
        return self.task_delivery == constants.DELIVERY_IMPORTER


def load(conf: cfg.ConfigOpts) -> Settings:
    """Read the options, or raise InvalidOption naming the wrong one."""
    group, required = midonet.GROUP, ('midonet_uri', 'username', 'password')
    values = sections.read(conf, group, midonet.OPTS, required)
    for name in ('username', 'password'):
        if ':' in values[name]:
            raise sections.InvalidOption(
                group, name, 'MidoNet cannot take a colon in it'
            )
    uri = values.pop('midonet_uri')
    form = 'http[s]://HOST[:PORT]/midonet-api'
    sections.check_url(group, 'midonet_uri', uri, form)
    sections.check_ca_file(group, values['ca_file'])
    endpoint = http.RestEndpoint(
        uri=uri.rstrip('/'),
        username=values.pop('username'),
        password=values.pop('password'),
        project=values.pop('project_id'),
        ca_file=values.pop('ca_file'),
        timeout=values.pop('request_timeout'),
    )
    return Settings(endpoint, **values)
