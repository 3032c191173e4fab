# SPDX-License-Identifier: Apache-2.0
import re
import subprocess

import pytest

from midonet_ext.tests import manual
from midonet_ext.tests import support


def test_some_test_runs_every_page_with_commands():
    tests = ''.join(
        path.read_text()
        for path in manual.ROOT.glob('midonet_ext/tests/**/*.py')
    )
    source = manual.ROOT / 'doc/source'
    pages = [str(path.relative_to(source)) for path in source.rglob('*.rst')]
    pages = list(filter(manual.commands, pages))
    assert len(pages) >= 5
    tested = re.findall(r"manual\.commands\(\s*'(.*?)'", tests)
    assert set(pages) - set(tested) == set()


def test_the_readme(sqlite_cloud):
    demo, tests, *usage = manual.commands('README.rst')
    # CI runs that one, and so this test.
    assert tests in (manual.ROOT / '.ci/run').read_text()
    assert 'ACTIVE' in subprocess.check_output(
        demo, cwd=manual.ROOT, env=support.users_environment(), text=True
    )
    sqlite_cloud.add_hosts({'addresses': ['192.0.2.11']})
    assert 'would admit' in manual.run(sqlite_cloud, usage)


@pytest.mark.long
def test_installing_the_server(mariadb_cloud, tmp_path):
    (tmp_path / '.neutron').symlink_to(mariadb_cloud.layout.path('etc'))
    lines = manual.commands('install/server.rst')
    output = manual.run(mariadb_cloud, lines, HOME=str(tmp_path))
    assert 'Running upgrade for midonet-ext' in output


def test_admitting_and_replacing_hosts(sqlite_cloud):
    cloud = sqlite_cloud
    first = {'name': 'compute-1', 'addresses': ['192.0.2.11']}
    old, other = cloud.add_hosts(first, {'addresses': ['192.0.2.12']})
    *admitting, replacing = manual.commands('operate/hosts.rst')
    manual.run(cloud, admitting)
    assert dict(cloud.entries()) == {old: '192.0.2.11', other: '192.0.2.12'}

    cloud.midonet.update_host(old, alive=False)
    (new,) = cloud.add_hosts(first)
    support.eventually(lambda: not cloud.agent(old)['alive'])
    manual.run(cloud, [replacing])
    assert dict(cloud.entries()) == {new: '192.0.2.11', other: '192.0.2.12'}
