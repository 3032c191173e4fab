# SPDX-License-Identifier: Apache-2.0
"""Whichever steps fail, the cluster allows nothing that Neutron never has."""

import collections
import dataclasses
import datetime

import hypothesis
from hypothesis import strategies as st

from midonet_ext.cluster import documents
from midonet_ext.overlay import ledger
from midonet_ext.overlay import plan
from midonet_ext.overlay.dependencies import ROUTED_KINDS
from midonet_ext.tests import overlays

Action, Kind = plan.Action, documents.Kind

NOW = datetime.datetime(2026, 1, 1)
NETWORK = documents.Network('net', 't', '', True, False)
SUBNET = documents.Subnet('sub', 't', 'net', '10.0.0.0/24', None, True, (), ())
PUBLIC = (
    dataclasses.replace(NETWORK, id='out'),
    dataclasses.replace(
        SUBNET, id='ext', network_id='out', cidr='203.0.113.0/24'
    ),
)
PUBLIC_ADDRESSES = [f'203.0.113.{number}' for number in range(1, 6)]
ROUTERS = [f'00000000-0000-4000-8000-00000000000{n}' for n in (1, 2)]
INTERFACE, GATEWAY = documents.ROUTER_OWNERS
GROUPS = 'a', 'b', 'c'
PORTS = 'p', 'q', 'r'
ADDRESSES = [f'10.0.0.{number}' for number in range(1, 7)]
MACS = [f'fa:16:3e:00:00:0{number}' for number in range(1, 5)]


def rule(group, remote=None):
    return documents.Rule.from_json(
        {
            'id': f'{group} from {remote}',
            'security_group_id': group,
            'remote_group_id': remote,
        }
    )


def port(name, groups, address=ADDRESSES[0], mac=MACS[0], **more):
    return documents.Port.from_json(
        {
            'id': name,
            'network_id': 'net',
            'mac_address': mac,
            'admin_state_up': True,
            'fixed_ips': [{'ip_address': address, 'subnet_id': 'sub'}],
            'security_groups': groups,
            **more,
        }
    )


def router_port(name, router, owner, address, enable_snat=False):
    network, subnet = ('out', 'ext') if owner == GATEWAY else ('net', 'sub')
    return documents.Port.from_json(
        {
            'id': name,
            'network_id': network,
            'mac_address': f'mac of {name}',
            'device_owner': owner,
            'device_id': router,
            'fixed_ips': [{'ip_address': address, 'subnet_id': subnet}],
            'link': {'address': f'{address}/24', 'enable_snat': enable_snat},
        }
    )


def cloud(*objects):
    """Return the objects and their parents, by key."""
    groups = [
        documents.SecurityGroup(parent.id, 't', '')
        for each in objects
        for parent in each.parents
        if parent.kind is Kind.SECURITY_GROUP
    ]
    return {each.key: each for each in (NETWORK, SUBNET, *groups, *objects)}


def draw_router(draw, router, private, public):
    """Ports, ids and addresses come and go, and pass between routers."""
    often = st.sampled_from([True, True, True, False])
    objects = [documents.Router(router, 't', '', draw(often))]
    next_hops = []
    for owner, address in (INTERFACE, private), (GATEWAY, public):
        if draw(often):
            name = f'{owner} {draw(st.integers(1, 2))} of {router}'
            has_snat = owner == GATEWAY and draw(often)
            objects.append(router_port(name, router, owner, address, has_snat))
            next_hops.append(f'{address.rpartition(".")[0]}.254')
    routes = frozenset(
        documents.Route(f'172.16.{number}.0/24', next_hop)
        for next_hop in next_hops
        for number in draw(st.sets(st.integers(1, 2)))
    )
    return objects + [documents.Routes(router, routes)] * bool(routes)


def draw_routing(draw, ports, private):
    public = draw(st.permutations(PUBLIC_ADDRESSES))
    objects = list(PUBLIC)
    for router, address in zip(ROUTERS, private, strict=False):
        if draw(st.integers(0, 4)):
            objects += draw_router(draw, router, address, public.pop())
    gateways = list(filter(documents.is_gateway, objects))
    ports = draw(st.permutations(ports))
    for name in sorted(draw(st.sets(st.sampled_from('fg')))):
        association = None, None, None
        if gateways and ports and draw(st.integers(0, 3)):
            target = ports.pop()
            router = draw(st.sampled_from(gateways)).router_id
            association = router, target.id, min(target.fixed_ips).ip_address
        objects.append(
            documents.FloatingIp(name, 't', 'out', public.pop(), *association)
        )
    return objects


@st.composite
def clouds(draw):
    ends = st.sampled_from(GROUPS), st.sampled_from([None, *GROUPS])
    objects = [rule(*each) for each in draw(st.sets(st.tuples(*ends)))]
    addresses = draw(st.permutations(ADDRESSES))
    macs = draw(st.just(MACS) | st.permutations(MACS))
    rarely = st.sampled_from([False, False, False, True])
    for name, address, mac in zip(PORTS, addresses, macs, strict=False):
        if draw(rarely):
            continue
        is_open = draw(rarely)
        pairs = [{'ip_address': '10.9.0.0/16'}] * draw(rarely)
        groups = set() if is_open else draw(st.sets(st.sampled_from(GROUPS)))
        objects.append(
            port(
                name,
                groups,
                address,
                mac,
                admin_state_up=not draw(rarely),
                port_security_enabled=not is_open,
                allowed_address_pairs=pairs,
            )
        )
        if host := draw(st.sampled_from([None, 'one', 'two'])):
            objects.append(documents.Binding(name, host, f'tap{name}'))
    ports = [each for each in objects if each.kind is Kind.PORT]
    return cloud(*objects, *draw_routing(draw, ports, addresses[len(PORTS) :]))


def steps_between(cluster, neutron, order=sorted):
    entries = [
        ledger.Entry(
            key,
            NOW + datetime.timedelta(seconds=place),
            neutron.get(key),
            cluster.get(key),
        )
        for place, key in enumerate(order(cluster.keys() | neutron.keys()))
    ]
    routed = [e for e in entries if e.applied and e.key.kind in ROUTED_KINDS]
    withdrawn = list(plan.withdrawn(routed, plan.leaving_ports(entries)))
    entries = [dataclasses.replace(e, damaged=e in withdrawn) for e in entries]
    links = collections.defaultdict(set)
    for each in (*cluster.values(), *neutron.values()):
        if each.kind is Kind.RULE and each.remote_group_id:
            links[each.security_group_id].add(each.remote_group_id)
            links[each.remote_group_id].add(each.security_group_id)
    return plan.plan(entries, links)


def permissions(state):
    ports, rules, floating_ips, routes = (
        [each.to_json() for each in state.values() if each.kind is kind]
        for kind in (Kind.PORT, Kind.RULE, Kind.FLOATING_IP, Kind.ROUTES)
    )
    instances = [each for each in ports if not each['link']]
    return overlays.permissions(instances, rules, floating_ips, routes)


def check_is_valid(cluster):
    """MidoNet refuses, or is damaged by, a state that breaks these."""
    parents = {parent for each in cluster.values() for parent in each.parents}
    assert parents <= cluster.keys()
    ports = [each for each in cluster.values() if each.kind is Kind.PORT]
    held = [v for each in ports for v in (each.mac_address, *each.fixed_ips)]
    gateways = [each.router_id for each in ports if documents.is_gateway(each)]
    held += gateways
    for each in cluster.values():
        if each.kind is Kind.FLOATING_IP and each.port_id:
            assert each.router_id in gateways
            held += [(each.floating_ip_address, 'ext'), each.port_id]
        for route in getattr(each, 'routes', ()):
            prefix = route.nexthop.removesuffix('254')
            assert any(
                p.router_id == each.id and p.link.address.startswith(prefix)
                for p in ports
            )
    assert len(held) == len(set(held))


def take(cluster, step):
    assert (step.key in cluster) == (step.action is not Action.CREATE)
    # The cluster ignores or misapplies a PUT of these.
    if step.action in (Action.UPDATE, Action.NARROW):
        old, new = cluster[step.key], step.document
        assert step.key.kind not in (Kind.RULE, Kind.FLOATING_IP)
        if step.key.kind is Kind.PORT:
            assert old.mac_address == new.mac_address
            assert not old.link or old.fixed_ips == new.fixed_ips
    if step.action is Action.DELETE:
        del cluster[step.key]
        if step.key.kind is Kind.PORT:
            cluster.pop(documents.Key(Kind.BINDING, step.key.id), None)
    else:
        cluster[step.key] = step.document


@hypothesis.settings(max_examples=250)
@hypothesis.given(
    st.lists(clouds(), min_size=2, max_size=4),
    st.randoms(use_true_random=True),
)
def test_no_mixture_of_states_allows_more(states, chance):
    cluster = dict(states[0])
    ever_allowed = permissions(cluster)

    def shuffled(keys):
        return chance.sample(sorted(keys), len(keys))

    def deliver(neutron, failure_rate):
        unmet = set()
        for step in steps_between(cluster, neutron, shuffled):
            if step.needs & unmet or chance.random() < failure_rate:
                unmet |= step.provides
                continue
            take(cluster, step)
            check_is_valid(cluster)
            assert permissions(cluster) <= ever_allowed, step

    for neutron in states[1:]:
        ever_allowed |= permissions(neutron)
        deliver(neutron, chance.choice([0.05, 0.3]))
    # A binding that went with its port comes back in the next plan.
    for _ in range(2):
        deliver(states[-1], 0)
    assert cluster == states[-1]


def outline(steps):
    return [(step.action.name, *step.key) for step in steps]


def test_a_port_leaves_a_group_before_that_gains_a_rule():
    before = cloud(port('p', ['a']), rule('b'))
    after = cloud(port('p', ['b']), rule('a'), rule('b'))
    narrow, *rest = outline(steps_between(before, after))
    assert narrow == ('NARROW', 'port', 'p')
    assert sorted(rest) == [
        ('CREATE', Kind.RULE, 'a from None'),
        ('UPDATE', 'port', 'p'),
    ]


def test_a_new_mac_address_replaces_the_port_and_its_binding():
    binding = documents.Binding('p', 'one', 'tapp')
    before = cloud(port('p', []))
    after = cloud(dataclasses.replace(port('p', []), mac_address=MACS[1]))
    assert outline(steps_between(before, after | cloud(binding))) == [
        ('DELETE', 'port', 'p'),
        ('CREATE', 'port', 'p'),
        ('CREATE', 'binding', 'p'),
    ]


def test_a_binding_overtakes_a_backlog():
    backlog = [
        port(f'{n}', [], f'10.0.1.{n}', f'fa:16:3e:00:01:{n}')
        for n in range(10, 99)
    ]
    urgent = port('50a', []), documents.Binding('50a', 'one', 'tap')
    steps = steps_between({}, cloud(*backlog, *urgent))
    assert [step.key.id for step in steps[:4]] == ['net', 'sub', '50a', '50a']


def test_an_object_that_has_failed_itself_blames_no_other():
    own = port('p', []).key
    other = documents.Key(Kind.FLOATING_IP, 'f')
    restored, released = (plan.Fact.INTACT, own), (plan.Fact.RELEASED, own)
    needs = frozenset({restored, released})
    step = plan.Step(Action.DELETE, own, None, frozenset(), needs)

    assert plan.culprit(step, {restored: own, released: other}) == own
    assert plan.culprit(step, {restored: None, released: other}) == other
    assert plan.culprit(step, {restored: None}) is None
