# SPDX-License-Identifier: Apache-2.0
"""The ``[midonet]`` options, checked once at start-up."""

from collections.abc import Iterator
import dataclasses
import difflib
import glob
import os
import ssl
from typing import Any
import urllib.parse

from oslo_config import cfg
from oslo_log import log as logging

from midonet_ext import constants
from midonet_ext.cluster import transport
from midonet_ext.conf import midonet

LOG = logging.getLogger(__name__)


class InvalidOption(RuntimeError):
    """Neutron's servers print a RuntimeError as one line, and exit."""

    def __init__(
        self, name: str, problem: str, group: str = midonet.GROUP
    ) -> None:
        super().__init__(f'[{group}] {name}: {problem}')


@dataclasses.dataclass(frozen=True)
class Settings:
    endpoint: transport.Endpoint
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
    _check_files(conf)
    conf.register_opts(midonet.OPTS, midonet.GROUP)
    values = {opt.dest: _read(conf, opt.dest) for opt in midonet.OPTS}
    for name in ('midonet_uri', 'username', 'password'):
        if not values[name]:
            raise InvalidOption(name, 'a value is required')
    for name in ('username', 'password'):
        if ':' in values[name]:
            raise InvalidOption(name, 'MidoNet cannot take a colon in it')
    _check_uri(values['midonet_uri'])
    if values['ca_file']:
        _check_ca_file(values['ca_file'])
    endpoint = transport.Endpoint(
        uri=values.pop('midonet_uri').rstrip('/'),
        username=values.pop('username'),
        password=values.pop('password'),
        project=values.pop('project_id'),
        ca_file=values.pop('ca_file'),
        timeout=values.pop('request_timeout'),
    )
    return Settings(endpoint, **values)


def _read(conf: cfg.ConfigOpts, name: str) -> Any:
    try:
        return conf[midonet.GROUP][name]
    except (cfg.Error, ValueError) as error:
        if name != 'password':
            raise InvalidOption(name, str(error)) from None
    # The library's message would quote a part of the password.
    raise InvalidOption(name, 'write each $ in it as $$')


def _check_uri(uri: str) -> None:
    try:
        parts = urllib.parse.urlsplit(uri)
        valid = (
            parts.scheme in ('http', 'https')
            and parts.hostname
            and parts.port != 0
            and not (parts.query or parts.fragment or ' ' in uri)
        )
    except ValueError:
        valid = False
    if not valid:
        raise InvalidOption(
            'midonet_uri', 'expected http[s]://HOST[:PORT]/midonet-api'
        )
    if '@' in parts.netloc:
        raise InvalidOption(
            'midonet_uri', 'put the credentials in username and password'
        )


def _check_ca_file(path: str) -> None:
    try:
        ssl.create_default_context(cafile=path)
    except OSError as error:
        raise InvalidOption(
            'ca_file', f'cannot load {path}: {error.strerror}'
        ) from None


def _check_files(conf: cfg.ConfigOpts) -> None:
    """Catch the slips that oslo.config would pass over in silence."""
    known = [opt.dest for opt in midonet.OPTS]
    for path, name, values in _assignments(conf):
        if any('\n' in value for value in values):
            raise InvalidOption(
                name,
                f'the line after it in {path} starts with a space, which '
                'makes it a part of this value',
            )
        if name in known:
            continue
        if meant := difflib.get_close_matches(name.lower(), known, 1, 0.8):
            raise InvalidOption(
                name, f'unknown option in {path}; did you mean {meant[0]}?'
            )
        LOG.warning('Ignoring unknown option [midonet] %s in %s', name, path)


def _assignments(
    conf: cfg.ConfigOpts,
) -> Iterator[tuple[str, str, list[str]]]:
    paths = list(getattr(conf, 'config_file', None) or ())
    for directory in getattr(conf, 'config_dirs', ()):
        paths += sorted(glob.glob(os.path.join(directory, '*.conf')))
    for path in map(os.path.expanduser, paths):
        if not os.path.isfile(path):
            continue
        sections: dict[str, dict[str, list[str]]] = {}
        cfg.ConfigParser(path, sections).parse()
        for section, options in sections.items():
            if section.lower() == midonet.GROUP:
                for name, values in options.items():
                    yield path, name, values
