# SPDX-License-Identifier: Apache-2.0
from unittest import mock

from neutron.api.rpc.callbacks.producer import registry
from neutron.api.rpc.handlers import resources_rpc

from midonet_ext.services.firewall import objects
from midonet_ext.services.firewall.server import endpoint


def test_nodes_of_both_rpc_versions_get_the_same_firewall(monkeypatch):
    group = objects.RouterFirewallGroup(
        id='g', revision=3, port_ids=['p'], ingress=[], egress=[]
    )
    firewall = objects.RouterFirewall(groups=[group])
    monkeypatch.setattr(endpoint, '_pull', mock.Mock(return_value=firewall))
    context, version = mock.Mock(), firewall.VERSION
    endpoint.provide_firewalls()
    try:
        pulled = resources_rpc.ResourcesPullRpcCallback().pull(
            context, firewall.obj_name(), version, 'router'
        )
    finally:
        registry.unprovide(endpoint._pull, firewall.obj_name())
    fetched = endpoint.FirewallEndpoint().get_router_firewall(
        context, 'node', 'router', version
    )
    assert pulled == fetched == firewall.obj_to_primitive()


def test_an_older_node_gets_only_the_fields_that_it_knows():
    known = {'id': 'g', 'revision': 3, 'port_ids': [], 'ingress': []}
    group = objects.RouterFirewallGroup(
        **known, ingress_rule_ids=[], egress_rule_ids=[], log_rate=5
    )
    sent = objects.RouterFirewall(groups=[group]).obj_to_primitive('1.0')
    (sent_group,) = sent['versioned_object.data']['groups']
    assert sent_group['versioned_object.version'] == '1.0'
    assert sent_group['versioned_object.data'] == known
