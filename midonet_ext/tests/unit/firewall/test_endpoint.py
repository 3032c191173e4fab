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
