# SPDX-License-Identifier: Apache-2.0
"""Rules about the source tree itself."""

import ast
import pathlib
import re
import subprocess
import sys

from google.protobuf import descriptor_pb2
import pytest

import midonet_ext
from midonet_ext.cluster import topology_pb2
from midonet_ext.tests import support

PACKAGE = pathlib.Path(midonet_ext.__file__).parent
ROOT = PACKAGE.parent
# Each may import those after it.
LAYERS = [
    *('tests', 'sandbox', 'plugin', 'cmd', 'dashboard', 'cli', 'services'),
    *('overlay', 'membership', 'inventory', 'moves', 'scheduler', 'agent'),
    *(
        'cluster',
        'runtime',
        'db',
        'extensions',
        'policies',
        'conf',
        'privileged',
    ),
    *('common', 'exceptions', 'constants', '_i18n', '_aliases'),
]


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f'{node.module}.{alias.name}' for alias in node.names)


def test_imports_run_one_way():
    def part(dotted):
        return dotted.removeprefix('midonet_ext.').partition('.')[0]

    upward = {
        f'{own} imports {other}'
        for path in PACKAGE.rglob('*.py')
        if (own := part(path.relative_to(PACKAGE).parts[0])) in LAYERS
        for name in imports(path)
        if name.startswith('midonet_ext.') and (other := part(name)) in LAYERS
        if LAYERS.index(other) < LAYERS.index(own)
    }
    assert upward == set()
    folders = {path.parent.name for path in PACKAGE.glob('*/__init__.py')}
    modules = {path.stem for path in PACKAGE.glob('*.py')} - {'__init__'}
    assert folders | modules == set(LAYERS)


def test_the_architecture_page_lists_the_packages_in_that_order():
    page = (ROOT / 'doc/source/contribute/architecture.rst').read_text()
    listed = re.findall(r'^``(\w+)`` {2,}[A-Z`]', page, re.MULTILINE)
    assert listed == [
        name
        for name in LAYERS[1:]
        if (PACKAGE / name).is_dir() or name == 'plugin'
    ]


@pytest.mark.parametrize(
    'module',
    [
        'cli.neutron',
        'cli.osc.drain',
        'cli.osc.firewall',
        'cli.osc.lb',
        'cli.osc.memberships',
        'cli.osc.services',
        'cluster.rest',
        'cluster.topology',
    ],
)
def test_it_loads_without_neutron(module):
    script = f'import sys, midonet_ext.{module}; print(*sys.modules)'
    loaded = subprocess.check_output([sys.executable, '-c', script], text=True)
    assert {'neutron', 'neutron_lib'}.isdisjoint(loaded.split())


def test_the_protobuf_module_matches_its_source(tmp_path):
    compiled = tmp_path / 'set'
    protoc = support.require_program('protoc')
    source = 'midonet_ext/cluster/topology.proto'
    subprocess.run([protoc, f'-o{compiled}', source], cwd=ROOT, check=True)
    (fresh,) = descriptor_pb2.FileDescriptorSet.FromString(
        compiled.read_bytes()
    ).file

    def drop_json_names(messages):
        for message in messages:
            drop_json_names(message.nested_type)
            for field in message.field:
                field.ClearField('json_name')

    drop_json_names(fresh.message_type)
    assert fresh.SerializeToString() == topology_pb2.DESCRIPTOR.serialized_pb


@pytest.mark.parametrize(
    ('generator', 'settings', 'sample'),
    [
        ('oslo-config-generator', 'config', 'midonet_ext.conf.sample'),
        ('oslo-config-generator', 'agent-config', 'l3_agent.ini.sample'),
        (
            'oslo-config-generator',
            'service-agent-config',
            'service-agent.conf.sample',
        ),
        ('oslopolicy-sample-generator', 'policy', 'policy.yaml.sample'),
    ],
)
def test_the_samples_are_current(tmp_path, generator, settings, sample):
    command = [
        support.require_program(generator),
        f'--config-file=etc/{settings}-generator.conf',
        f'--output-file={tmp_path / sample}',
    ]
    subprocess.run(command, cwd=ROOT, check=True)
    assert (tmp_path / sample).read_text() == (
        ROOT / 'etc' / sample
    ).read_text()
