# SPDX-License-Identifier: Apache-2.0
"""What ``up --production`` changes: the network, the switch and the user.

Each node has a network namespace of its own. Linux bridges in the sandbox's
namespace stand for the management network and for each physical network.
"""

from collections.abc import Iterator, Sequence
import os
import pathlib
import shlex
import stat
import sys
import sysconfig

import midonet_ext
from midonet_ext.sandbox import layout as sandbox_layout
from midonet_ext.sandbox import processes

# The agents run as this user, which exists only inside the sandbox.
USER = 'neutron-sandbox'
CONTROLLER_ADDRESS = '198.18.0.1'

# Programs that only this kind of sandbox runs, by Debian package.
PROGRAMS = {
    'ethtool': 'ethtool',
    'ovs-vswitchd': 'openvswitch-switch',
    'setpriv': 'util-linux',
    'sudo': 'sudo',
    'uwsgi_python3': 'uwsgi-plugin-python3',
}

SERVER_CONFIG: sandbox_layout.Ini = {
    # No port is bound on a node whose L2 agent is late with a report.
    'DEFAULT': {'agent_down_time': 60},
    'ml2': {
        'mechanism_drivers': 'openvswitch',
        'type_drivers': 'flat,vlan',
        'project_network_types': 'vlan',
        'extension_drivers': 'port_security',
    },
    # Projects get their networks from physnet1 only.
    'ml2_type_vlan': {'network_vlan_ranges': 'physnet1:100:999,physnet2'},
}

_ROOTWRAP_CONFIG = '/etc/neutron-sandbox/rootwrap.conf'

# The overlay keeps the user and its sudo rule out of the machine's own /etc.
_CONTROLLER = """
mkdir /run/etc /run/etc-work
mount -t overlay -o lowerdir=/etc,upperdir=/run/etc,workdir=/run/etc-work \
    etc /etc
useradd --system --no-log-init {user}
echo "127.0.0.1 $(uname -n)" >>/etc/hosts
printf %s {sudoers} >/etc/sudoers
mkdir -p "$(dirname {rootwrap_path})"
printf %s {rootwrap} >{rootwrap_path}
sysctl -qe net.bridge.bridge-nf-call-iptables=0 \
    net.bridge.bridge-nf-call-ip6tables=0 net.ipv6.conf.default.disable_ipv6=1
for bridge in management {physnets}; do
    ip link add "$bridge" up type bridge mcast_snooping 0
done
ip address add {address}/24 dev management
"""

# Process 1 is in the sandbox's own network. The switch's user-space datapath
# does not complete checksums, so the links must.
_NODE = """
mount -t sysfs sys /sys
mkdir -p /run/openvswitch; mount -t tmpfs -o mode=755 ovs /run/openvswitch
install -d -o {user} /run/{node}
ip link set lo up
for link in management {physnets}; do
    outside=n{number}-$link
    ip link add "$link" up mtu 1600 type veth \
        peer name "$outside" mtu 1600 netns 1
    sysctl -qe "net.ipv6.conf.$link.disable_ipv6=1"
    ethtool -K "$link" tx off
    nsenter -t 1 -n ethtool -K "$outside" tx off
    nsenter -t 1 -n ip link set "$outside" master "$link" up
done
ip address add 198.18.0.1{number:02}/24 dev management
"""

_SWITCH = """
set -e; cd /run/openvswitch
[ -e conf.db ] || ovsdb-tool create conf.db
ovsdb-server "$PWD/conf.db" --remote=punix:db.sock \
    --remote=ptcp:6640:127.0.0.1 &
ovs-vsctl --retry --timeout=60 --no-wait init
for link; do
    ovs-vsctl --no-wait --may-exist add-br "br-$link" \
        -- set bridge "br-$link" datapath_type=netdev \
        -- --may-exist add-port "br-$link" "$link"
done
exec ovs-vswitchd --pidfile
"""

# The sandbox's folder is closed to the user, so the agent gets copies.
_AS_USER = """
set -e; folder=$1 common=$2 own=$3; shift 3
install -D -o {user} -m 600 -t "$folder" "$common" "$own"
cd /
exec setpriv --reuid {user} --regid {user} --init-groups "$@"
"""


def controller_script() -> str:
    """Return the shell commands that set up the sandbox's own namespaces."""
    sudoers = [
        'Defaults !fqdn, !syslog, !pam_session, env_keep += PYTHONPATH',
        f'Defaults secure_path="{processes.search_path()}"',
        'root ALL=(ALL) ALL',
        f'{USER} ALL=(root) NOPASSWD: {_rootwrap()} *',
    ]
    rootwrap = [
        '[DEFAULT]',
        f'filters_path={sys.prefix}/etc/neutron/rootwrap.d',
        f'exec_dirs={sysconfig.get_path("scripts")},/usr/sbin,/usr/bin',
    ]
    return _CONTROLLER.format(
        user=USER,
        sudoers=shlex.quote('\n'.join([*sudoers, ''])),
        rootwrap=shlex.quote('\n'.join([*rootwrap, ''])),
        rootwrap_path=_ROOTWRAP_CONFIG,
        physnets=' '.join(sandbox_layout.PHYSNETS),
        address=CONTROLLER_ADDRESS,
    )


def node_script(layout: sandbox_layout.Layout, node: str) -> str:
    """Return the shell commands that set up a node's namespaces."""
    options = layout.options
    return ''.join(_open_folders(layout, node)) + _NODE.format(
        user=USER,
        node=node,
        number=options.node_names.index(node) + 1,
        physnets=' '.join(options.physnets_of(node)),
    )


def switch(options: sandbox_layout.Options, node: str) -> processes.Service:
    """Return the service that runs a node's Open vSwitch."""
    return processes.Service(
        f'openvswitch@{node}',
        ['sh', '-c', _SWITCH, 'switch', *options.physnets_of(node)],
        ready_line='ovs-vswitchd (Open vSwitch)',
        holder=node,
    )


def agent_config(
    options: sandbox_layout.Options, node: str
) -> sandbox_layout.Ini:
    """Return the options that all agents of a node share."""
    mappings = (f'{name}:br-{name}' for name in options.physnets_of(node))
    return {
        'DEFAULT': {
            'interface_driver': 'openvswitch',
            'ovs_use_veth': True,
            'agent_mode': 'dvr_snat',
        },
        'agent': {
            'root_helper': f'sudo {_rootwrap()}',
            'enable_distributed_routing': True,
        },
        'ovs': {
            'datapath_type': 'netdev',
            'bridge_mappings': ','.join(mappings),
        },
        'securitygroup': {'firewall_driver': 'openvswitch'},
    }


def agent_command(node: str, program: str, files: Sequence[str]) -> list[str]:
    """Return a command that runs an agent, with its two files, as USER."""
    # Agents start together, so each copies into a folder of its own.
    folder = f'/run/etc-agents/{node}/{os.path.basename(files[-1])}'
    return [
        *('sh', '-c', _AS_USER.format(user=USER), 'agent', folder, *files),
        program,
        *(f'--config-file={folder}/{os.path.basename(f)}' for f in files),
    ]


def _rootwrap() -> str:
    program = processes.find_program('neutron-rootwrap', 'neutron')
    return f'{program} {_ROOTWRAP_CONFIG}'


def _open_folders(layout: sandbox_layout.Layout, node: str) -> Iterator[str]:
    """Yield commands that let USER reach Python, even under a home folder.

    On the node only, each closed folder on the way is covered by an open one,
    which holds just the entries that are needed.
    """
    closed: dict[pathlib.Path, set[str]] = {}
    package = os.path.dirname(midonet_ext.__file__)
    for needed in sys.prefix, sys.base_prefix, package, layout.directory:
        path = pathlib.Path(needed).resolve()
        for child in path, *path.parents[:-1]:
            if child.parent.stat().st_mode & stat.S_IRWXO < 0o5:
                closed.setdefault(child.parent, set()).add(child.name)
    for number, (folder, names) in enumerate(sorted(closed.items())):
        aside = f'/run/covered/{node}/{number}'
        commands = [
            ['mkdir', '-p', aside],
            ['mount', '--rbind', str(folder), aside],
            ['mount', '-t', 'tmpfs', '-o', 'mode=755', 'open', str(folder)],
        ]
        for name in sorted(names):
            place = str(folder / name)
            commands += [
                ['mkdir', place],
                ['mount', '--rbind', f'{aside}/{name}', place],
            ]
        yield from (f'{shlex.join(command)}\n' for command in commands)
