# SPDX-License-Identifier: Apache-2.0
from midonet_ext.tests import support

COMMAND = 'openstack network agent membership'


def host(name, *addresses, **more):
    return {'name': name, 'addresses': list(addresses), **more}


def members(cloud):
    return {m['id']: m['ip_address'] for m in cloud.memberships()}


def test_onboarding_guesses_nothing(sqlite_cloud):
    cloud = sqlite_cloud
    one, second, member, *_ = cloud.add_hosts(
        host('one', '192.0.2.1', '198.51.100.1'),
        host('second', '192.0.2.2'),
        host('member', '192.0.2.3'),
        host('two', '192.0.2.4', '192.0.2.5'),
        host('twin-a', '192.0.2.6'),
        host('twin-b', '192.0.2.6'),
        host('dead', '192.0.2.7', alive=False),
        host('elsewhere', '198.51.100.8'),
    )
    cloud.admit(member, '192.0.2.3')

    def onboard(options):
        rows = cloud.run_json(f'{COMMAND} onboard {options}')
        return {row['Host']: row['Result'] for row in rows}

    expected = {
        **dict.fromkeys(['one', 'second'], 'would admit'),
        **dict.fromkeys(['two', 'twin-a', 'twin-b'], 'ambiguous'),
        **dict.fromkeys(['dead', 'elsewhere'], 'skipped'),
    }
    assert onboard('--cidr 192.0.2.0/24 --dry-run') == expected
    by_name = onboard('--interface eth0 --dry-run')
    assert by_name == {
        **expected,
        'one': 'ambiguous',
        'elsewhere': 'would admit',
    }
    assert list(members(cloud)) == [member]
    assert onboard('--cidr 192.0.2.0/24 --wait')['one'] == 'admitted'
    assert dict(cloud.entries()) == {
        one: '192.0.2.1',
        second: '192.0.2.2',
        member: '192.0.2.3',
    }


def test_a_reinstalled_host_is_replaced(sqlite_cloud):
    cloud = sqlite_cloud
    old, moved = cloud.add_hosts(
        host('a', '192.0.2.1'), host('b', '192.0.2.2')
    )
    cloud.admit_all([(old, '192.0.2.1'), (moved, '192.0.2.2')])
    assert 'is alive' in cloud.run(f'{COMMAND} replace a', status=1).stderr

    cloud.midonet.update_host(old, alive=False)
    cloud.midonet.delete_host(moved)
    new, heir = cloud.add_hosts(host('a', '192.0.2.1'), host('c', '192.0.2.9'))
    support.eventually(lambda: len(cloud.agents(alive=True)) == 2)
    refusal = cloud.run(f'{COMMAND} replace {moved} c', status=1).stderr
    assert '--ip-address: 192.0.2.9' in refusal
    cloud.shell(
        'openstack',
        'network agent membership replace a',
        f'network agent membership replace {moved} c --wait '
        '--ip-address 192.0.2.9',
    )
    assert members(cloud) == {new: '192.0.2.1', heir: '192.0.2.9'}
    support.eventually(lambda: dict(cloud.entries()) == members(cloud))
