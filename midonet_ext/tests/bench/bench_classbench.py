# SPDX-License-Identifier: Apache-2.0
"""The firewall on ClassBench's rule sets, beside neutron-fwaas's driver.

MIDONET_EXT_CLASSBENCH names a folder that holds only rule sets, named like
acl1_1k and acl1_10k. Their addresses go into rules, and never into packets.
"""

import contextlib
import gc
import multiprocessing
import pathlib
import random
import time
import tracemalloc

import pytest

from midonet_ext.services.firewall import rules
from midonet_ext.services.firewall.node import patterns
from midonet_ext.tests import policies
from midonet_ext.tests.bench import classbench
from midonet_ext.tests.bench import firewall_drivers as drivers
from midonet_ext.tests.bench import measuring

FILES = classbench.files()
SMALL_FILES = [path for path in FILES if path.name.endswith('_1k')]
ROUNDS = 41
INSIDE_PROBES = 8
# The seconds that the stock driver gets for one more rule.
STOCK_TIMEOUT = 60

pytestmark = [
    pytest.mark.timeout(3600),
    pytest.mark.usefixtures('in_process_agent'),
    pytest.mark.skipif(
        not FILES, reason=f'{classbench.FOLDER_VARIABLE} names no rule sets'
    ),
]
on_each_set = pytest.mark.parametrize('path', FILES, ids=lambda p: p.name)


def policy(path):
    """Return a set's rules, so that only the last one matches the probe."""
    lines = classbench.read(path)
    return [
        *(
            x
            for x in lines
            if policies.first_index([x], drivers.PROBE) is None
        ),
        drivers.LAST_RULE,
    ]


def most_for_a_new_flow(lines):
    return 2 if len(lines) <= 1001 else 3


def packet_times(routers, sender):
    """Return each router's microseconds for a packet."""
    senders = {name: sender(router) for name, router in routers.items()}
    before = {name: router.forwarded() for name, router in routers.items()}
    took = measuring.medians(senders, ROUNDS)
    for name, router in routers.items():
        # A rule on one source port may stop a few, but a denial is cheaper.
        assert router.forwarded() - before[name] >= ROUNDS * drivers.BATCH
    return {name: 1e6 * each / drivers.BATCH for name, each in took.items()}


@on_each_set
def test_a_packet(figures, path):
    lines = policy(path)
    figures.add(f'{path.name}: rules', len(lines))
    with contextlib.ExitStack() as stack:
        routers = {
            'none': drivers.Unguarded(stack),
            'ours': drivers.Ours(stack, lines),
            'stock': drivers.Stock(stack, lines),
        }
        for kind, sender, most in (
            ('open connection', lambda r: r.open_connection(ROUNDS), 1.15),
            (
                'new flow',
                lambda r: r.new_flows(ROUNDS),
                most_for_a_new_flow(lines),
            ),
        ):
            took = packet_times(routers, sender)
            none = took['none']
            figures.add(f'{kind}: no firewall', none, 'us')
            figures.add('ours / none', took['ours'] / none, at_most=most)
            figures.add('stock / none', took['stock'] / none)


def inside_probes(lines):
    """Yield policies and packets, each of which a random rule allows."""
    for line in random.Random(1).sample(lines, len(lines)):
        rule = rules.parse(line)
        if rule.action == rules.ALLOW and rule.source_ports[1] == 65_535:
            packet = drivers.PROBE._replace(
                protocol='tcp' if rule.protocol == 6 else 'udp',
                source_port=65_535,
                destination_port=rule.destination_ports[1],
            )
            renumbered = classbench.renumber(lines, line, packet)
            if policies.first_index(renumbered, packet) == lines.index(line):
                yield renumbered, packet


@on_each_set
def test_a_new_flow_among_the_rules_addresses(figures, path):
    """The usual probe is far from most rules, which makes it an easy case."""
    lines, ratios = classbench.read(path), []
    probes = inside_probes(lines)
    for _ in range(INSIDE_PROBES):
        renumbered, packet = next(probes)
        with contextlib.ExitStack() as stack:
            routers = {
                'none': drivers.Unguarded(stack),
                'ours': drivers.Ours(stack, renumbered),
            }
            took = packet_times(
                routers, lambda r, p=packet: r.new_flows(ROUNDS, p)
            )
        ratios.append(took['ours'] / took['none'])
    name = f'{path.name}: ours / none, the worst of {INSIDE_PROBES} probes'
    figures.add(name, max(ratios), at_most=most_for_a_new_flow(lines))


def time_in_a_child(function):
    """Return the seconds that a function takes, up to STOCK_TIMEOUT."""
    context = multiprocessing.get_context('fork')
    seconds = context.Value('d', STOCK_TIMEOUT)

    def run():
        started_at = time.perf_counter()
        function()
        seconds.value = time.perf_counter() - started_at

    child = context.Process(target=run)
    child.start()
    child.join(STOCK_TIMEOUT)
    assert child.exitcode in (0, None)
    child.kill()
    child.join()
    return seconds.value


@on_each_set
def test_one_more_rule(figures, path):
    with contextlib.ExitStack() as stack:
        router = drivers.Ours(stack, policy(path))
        assert router.kernel.verdict(router.add_rule(), 'allow') == 'allow'
        ours = measuring.medians({'ours': router.add_rule}, 7)['ours']
        stock = time_in_a_child(drivers.Stock(stack, policy(path)).add_rule)
    figures.add(f'{path.name}: one more rule, ours', 1000 * ours, 'ms')
    unit = 'ms or more' if stock == STOCK_TIMEOUT else 'ms'
    figures.add('stock', 1000 * stock, unit)
    figures.add('stock / ours', stock / ours, at_least=1)


def agent_memory(lines):
    """Return the bytes that Python keeps for a policy, and their peak."""
    with contextlib.ExitStack() as stack:
        router = drivers.Ours(stack)
        for cached in rules.parse, patterns.parse:
            cached.cache_clear()
        gc.collect()
        tracemalloc.start()
        stack.callback(tracemalloc.stop)
        router.apply([line.encode().decode() for line in lines])
        gc.collect()
        return tracemalloc.get_traced_memory()


def kernel_bytes():
    lines = pathlib.Path('/proc/meminfo').read_text().splitlines()
    return sum(
        1024 * int(size)
        for name, size, *_ in map(str.split, lines)
        if name in ('SUnreclaim:', 'VmallocUsed:', 'Percpu:')
    )


def kernel_memory(lines, stack):
    """Return the bytes of one table. Many are loaded, to drown the noise."""
    routers = [drivers.Ours(stack) for _ in range(60_000 // len(lines))]
    before = kernel_bytes()
    for router in routers:
        router.apply(lines)
    return (kernel_bytes() - before) / len(routers)


@pytest.mark.parametrize('path', SMALL_FILES, ids=lambda p: p.name)
def test_memory(figures, path):
    paths = path, path.with_name(path.name.replace('_1k', '_10k'))
    small, large = map(policy, paths)
    # Nothing is freed meanwhile, as the kernel does that late.
    with contextlib.ExitStack() as stack:
        kernel = [kernel_memory(lines, stack) for lines in (small, large)]
        kept, peak = zip(agent_memory(small), agent_memory(large), strict=True)
    for name, sizes in ('kernel', kernel), ('agent', kept), ('peak', peak):
        for each, size in zip(paths, sizes, strict=True):
            figures.add(f'{each.name}: {name}', size / 2**20, 'MiB')
        growth = sizes[1] / sizes[0] / (len(large) / len(small))
        figures.add('for each rule, large / small', growth, at_most=1.1)
