# SPDX-License-Identifier: Apache-2.0
"""Check a section's options at start-up, and name the one that is wrong.

oslo.config parses the files, and converts and checks each value. This module
adds only what the library lacks. Give a new option an oslo.config type.

The library converts a value at its first use, and enforces ``required`` only
for options that were registered before the files were parsed, which a plugin's
are not. So read() does both at once.

The library says nothing of a misspelt option, or of an indented line, which it
joins to the value above. It has no public list of the lines that it read, so
its parser is run a second time to find those.

The library's URI type accepts credentials and a query, and no type loads a CA
file. check_url() and check_ca_file() cover those.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
import difflib
import glob
import os
import ssl
from typing import Any
import urllib.parse

from oslo_config import cfg
from oslo_config import types
from oslo_log import log as logging

LOG = logging.getLogger(__name__)


class InvalidOption(RuntimeError):
    """An option has a value that cannot be used.

    Neutron's servers print a RuntimeError as one line, and exit.
    """

    def __init__(self, group: str, name: str, problem: str) -> None:
        super().__init__(f'[{group}] {name}: {problem}')


def read(
    conf: cfg.ConfigOpts,
    group: str,
    opts: Sequence[cfg.Opt],
    required: Collection[str] = (),
) -> dict[str, Any]:
    """Return the values of a section that holds no other options."""
    _check_files(conf, group, opts)
    conf.register_opts(opts, group)
    values = {opt.dest: _value(conf, group, opt) for opt in opts}
    for name in required:
        if not values[name]:
            raise InvalidOption(group, name, 'a value is required')
    return values


def warn_of_ignored_lines(
    conf: cfg.ConfigOpts, valid_sections: Mapping[str, Sequence[str]]
) -> None:
    """Warn of lines that are meant for an option, and do not set it.

    This is for sections that hold others' options too. ``valid_sections``
    gives the sections in which each option is read, the usual one first.
    """
    for path, section, name, values in _assignments(conf):
        for meant in difflib.get_close_matches(
            name.lower(), valid_sections, 1, 0.9
        ):
            if name != meant or section not in valid_sections[meant]:
                LOG.warning(
                    'Ignoring [%s] %s in %s; did you mean [%s] %s?',
                    *(section, name, path, valid_sections[meant][0], meant),
                )
        for line in (line for v in values for line in v.splitlines()[1:]):
            if (
                meant := line.partition('=')[0].strip().lower()
            ) in valid_sections:
                LOG.warning(
                    'Ignoring %s in %s: its line starts with a space, which '
                    'makes it a part of the value of %s',
                    *(meant, path, name),
                )


def check_url(group: str, name: str, url: str, form: str) -> None:
    """Require a plain HTTP or HTTPS URL. An error quotes ``form``."""
    try:
        parts = urllib.parse.urlsplit(url)
        valid = (
            parts.scheme in ('http', 'https')
            and parts.hostname
            and parts.port != 0
            and not (parts.query or parts.fragment or ' ' in url)
        )
    except ValueError:
        valid = False
    if not valid:
        raise InvalidOption(group, name, f'expected {form}')
    if '@' in parts.netloc:
        raise InvalidOption(
            group, name, 'put the credentials in username and password'
        )


def check_ca_file(group: str, path: str | None) -> None:
    """Require that the file, if one is named, holds certificates."""
    try:
        if path:
            ssl.create_default_context(cafile=path)
    except OSError as error:
        raise InvalidOption(
            group, 'ca_file', f'cannot load {path}: {error.strerror}'
        ) from None


def _value(conf: cfg.ConfigOpts, group: str, opt: cfg.Opt) -> Any:
    try:
        return conf[group][opt.dest]
    except (cfg.Error, ValueError) as error:
        if not opt.secret:
            raise InvalidOption(group, opt.dest, str(error)) from None
    # The library's message would quote a part of the secret.
    raise InvalidOption(group, opt.dest, 'write each $ in it as $$')


def _check_files(
    conf: cfg.ConfigOpts, group: str, opts: Sequence[cfg.Opt]
) -> None:
    """Refuse misspelt and indented options; warn of unknown ones."""
    known = [opt.dest for opt in opts]
    lists = {o.dest for o in opts if isinstance(o.type, types.List)}
    for path, section, name, values in _assignments(conf):
        if section != group:
            continue
        # A list may go on over several lines, but none of them holds "=".
        marker = '=' if name in lists else ''
        if any('\n' in v and marker in v.partition('\n')[2] for v in values):
            raise InvalidOption(
                group,
                name,
                f'the line after it in {path} starts with a space, which '
                'makes it a part of this value',
            )
        if name in known:
            continue
        if meant := difflib.get_close_matches(name.lower(), known, 1, 0.8):
            raise InvalidOption(
                group,
                name,
                f'unknown option in {path}; did you mean {meant[0]}?',
            )
        LOG.warning('Ignoring unknown option [%s] %s in %s', group, name, path)


def _assignments(
    conf: cfg.ConfigOpts,
) -> Iterator[tuple[str, str, str, list[str]]]:
    """Yield the path, section, name and values of each option in the files."""
    paths = list(getattr(conf, 'config_file', None) or ())
    for directory in getattr(conf, 'config_dirs', ()):
        paths += sorted(glob.glob(os.path.join(directory, '*.conf')))
    for path in map(os.path.expanduser, paths):
        if not os.path.isfile(path):
            continue
        sections: dict[str, dict[str, list[str]]] = {}
        cfg.ConfigParser(path, sections).parse()
        for section, options in sections.items():
            # oslo.config ignores the case of every section but this one.
            group = section if section == 'DEFAULT' else section.lower()
            for name, values in options.items():
                yield path, group, name, values
