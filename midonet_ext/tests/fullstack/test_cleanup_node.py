# SPDX-License-Identifier: Apache-2.0
"""``cleanup-node`` on a node with no Neutron, in namespaces of its own.

``production/test_removal.py`` has the agents, the switch and the traffic.
"""

import json
import subprocess
import sys

from midonet_ext.sandbox import processes
from midonet_ext.tests import support

# As the agent does, it locks a router down beside a rule of Neutron's, and
# mutes another.
LOCK_DOWN = """
import types
from neutron.agent.linux import iptables_manager
from neutron.common import config
from neutron.conf.agent import common
from oslo_config import cfg
from midonet_ext.agent import standby
from midonet_ext.services.firewall.node import router

config.register_common_config_options()
common.register_root_helper(cfg.CONF)
cfg.CONF(['--config-file=node.conf'])
common.setup_privsep()
iptables = iptables_manager.IptablesManager(
    namespace='qrouter-locked',
    binary_name='neutron-l3-agent',
    use_ipv6=True,
    state_less=True,
)
iptables.ipv4['filter'].add_rule('FORWARD', '-o qr-1 -p udp -j DROP')
info = types.SimpleNamespace(
    ns_name='qrouter-locked', iptables_manager=iptables
)
router.FirewallEnforcer(info)._lock_down({'qr-1'})
standby.mute('qrouter-guarded')
"""
SCRIPT = """
mount -t tmpfs run /run
for name in qrouter-locked qrouter-guarded qrouter-plain qlbaas-$POOL; do
    ip netns add $name
done
ip netns exec qrouter-guarded nft add table inet midonet_firewall
ip netns exec qrouter-guarded nft add table inet operators
$PYTHON -c "$LOCK_DOWN"
mkdir -p lbaas/$POOL
touch lbaas/notes
rules() {
    ip netns exec qrouter-guarded nft list tables
    ip netns exec qrouter-locked sh -c 'iptables -S; ip6tables -S' | grep DROP
    ls /run/netns lbaas
}
cleanup() { $MANAGE --config-file node.conf cleanup-node -f json "$@"; }
rules > before
cleanup --remove 2> refusal || echo "exit $?" >> refusal
rules > refused
cleanup --remove --open-routers > removed 2> warnings
rules > after
"""


def test_only_what_is_ours_goes_and_only_once_that_is_accepted(tmp_path):
    support.require_root()
    support.require_program('nft')
    (tmp_path / 'node.conf').write_text(
        f'[DEFAULT]\nstate_path = {tmp_path}\n[agent]\nroot_helper = env\n'
        f'[oslo_concurrency]\nlock_path = {tmp_path}\n'
        + ''.join(
            f'[{section}]\nthread_pool_size = 4\n'
            for section in ('privsep', 'privsep_namespace', 'privsep_link')
        )
    )
    pool = support.new_id()
    unshare = 'unshare --net --mount --pid --fork --kill-child --mount-proc'
    result = subprocess.run(
        [*unshare.split(), 'bash', '-ec', SCRIPT],
        cwd=tmp_path,
        env={
            'PATH': processes.search_path(),
            'PYTHON': sys.executable,
            'MANAGE': support.require_program('midonet-ext-manage'),
            'LOCK_DOWN': LOCK_DOWN,
            'POOL': pool,
        },
        capture_output=True,
        text=True,
        timeout=400,
    )
    out = {p.name: p.read_text() for p in tmp_path.iterdir() if p.is_file()}
    assert result.returncode == 0, (result.stderr, out)

    assert '--open-routers' in out['refusal']
    assert out['refusal'].endswith('exit 2\n')
    assert out['refused'] == out['before']
    assert 'opens 2 of the routers' in out['warnings']
    assert [(r['kind'], r['name']) for r in json.loads(out['removed'])] == [
        ('namespace', f'qlbaas-{pool}'),
        ('folder', f'{tmp_path}/lbaas/{pool}'),
        ('nftables table', 'qrouter-guarded'),
        ('iptables lock-down', 'qrouter-locked'),
        ('ip6tables lock-down', 'qrouter-locked'),
        ('mute', 'qrouter-guarded'),
        ('folder', f'{tmp_path}/muted'),
    ]
    assert set(out['before'].splitlines()) - set(
        out['after'].splitlines()
    ) == {
        'table inet midonet_firewall',
        'table inet midonet_standby',
        'table netdev midonet_standby',
        '-A neutron-l3-agent-FORWARD -i qr-1 -j DROP',
        '-A neutron-l3-agent-FORWARD -o qr-1 -j DROP',
        f'qlbaas-{pool}',
        pool,
    }
