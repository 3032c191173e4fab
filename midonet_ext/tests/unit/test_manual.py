# SPDX-License-Identifier: Apache-2.0
"""What the manual says about the code is true of this tree."""

import configparser
import inspect
import pkgutil
import re

import pytest

from midonet_ext import policies
from midonet_ext.services.firewall.node import activity
from midonet_ext.tests.manual import ROOT

SOURCE = ROOT / 'doc/source'
PACKAGE = ROOT / 'midonet_ext'
# The sandbox's and the tests' pages name files that only a run creates.
PAGES = 'architecture', 'request', 'recipes', 'extensions', 'drivers'


def exists(name):
    try:
        pkgutil.resolve_name(name)
    except (AttributeError, ImportError):
        return False
    return True


def test_every_route_that_a_policy_rule_names_has_an_example():
    pages = ''.join(p.read_text() for p in SOURCE.glob('reference/*.rst'))
    examples = ''.join(
        (SOURCE / 'reference' / name).read_text()
        for name in re.findall(r'^\.\. include:: (.*)', pages, re.MULTILINE)
    )
    routes = {
        f'{operation["method"]} /v2.0{operation["path"]}'
        for rule in policies.list_rules()
        for operation in rule.operations
    }

    def has_example(route):
        request = re.sub(r'\{\w+\}', '[^/?]+', route)
        return re.search(rf'^ +{request}(\?.*)?$', examples, re.MULTILINE)

    assert routes
    assert [route for route in routes if not has_example(route)] == []


@pytest.mark.parametrize('page', PAGES)
def test_the_files_that_a_page_cites_exist(page):
    text = (SOURCE / f'contribute/{page}.rst').read_text()
    paths = re.findall(r'``([\w.]+/[\w./]*|\w+\.py)``', text)
    folders = PACKAGE, ROOT, SOURCE / 'contribute/example'
    assert paths
    assert [
        path
        for path in paths
        if not any((folder / path).exists() for folder in folders)
    ] == []


def test_the_names_that_the_pages_cite_exist():
    """A page cites a name by its whole path, or as being in a file."""
    text = ''.join(page.read_text() for page in SOURCE.rglob('*.rst'))
    setup = configparser.ConfigParser()
    setup.read(ROOT / 'setup.cfg')
    whole = set(re.findall(r'``(midonet_ext\.[\w.]+)``', text))
    in_files = {
        f'midonet_ext.{path.replace("/", ".")}:{name}'
        for name, path in re.findall(
            r'``([\w.]+)``\s+in\s+``([\w/]+)\.py``', text
        )
    }
    samples = {path.name for path in ROOT.glob('etc/*.sample')}
    others = {*setup['entry_points'], *samples, activity.DENIED_LOG.name}
    names = (whole - others) | in_files
    assert whole
    assert in_files
    assert [name for name in names if not exists(name)] == []


def test_the_python_api_is_listed_with_its_arguments():
    text = (SOURCE / 'contribute/python-api.rst').read_text()
    entries = re.findall(
        r'^( *)\.\. (\w+):: ([\w.]+)(?:\((.*)\))?$', text, re.MULTILINE
    )
    assert entries
    module = parent = None
    for indent, directive, name, arguments in entries:
        if directive == 'module':
            module = pkgutil.resolve_name(name)
            continue
        found = getattr(parent if indent else module, name)
        if not indent:
            parent = found
        if arguments:
            listed = arguments.split(', ')
            real = list(inspect.signature(found).parameters)
            real = real[1:] if real[0] == 'self' else real
            assert real[: len(listed)] == listed, name
