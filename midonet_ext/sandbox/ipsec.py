# SPDX-License-Identifier: Apache-2.0
"""An L3 agent extension for the sandbox's VPN."""

from neutron_lib import context as n_context

from midonet_ext.agent.l3 import extension as l3_extension


class UserSpaceIpsec(l3_extension.L3AgentExtension):
    """Let in what strongSwan decrypts in user space, through ``ipsec0``.

    Neutron drops packets that lack the mark of an address scope.
    """

    def add_router(
        self, context: n_context.Context, data: l3_extension.Router
    ) -> None:
        if router := self.agent_api.get_router_info(data['id']):
            mark = router.get_address_scope_mark_mask()
            iptables = router.iptables_manager
            iptables.ipv4['mangle'].add_rule(
                'PREROUTING', f'-i ipsec0 -j MARK --set-xmark {mark}'
            )
            iptables.apply()
