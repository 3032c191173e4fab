# shellcheck shell=bash
# DevStack plugin. It needs ML2 with the L3 and DHCP agents (q-l3, q-dhcp).

MIDONET_EXT_AGENT_CONF=$NEUTRON_CONF_DIR/service-agent.conf

function midonet_ext_install {
    install_package nftables haproxy
    setup_develop "$MIDONET_EXT_DIR"
    # DevStack starts the L3 agent by this variable.
    # shellcheck disable=SC2034
    AGENT_L3_BINARY=$NEUTRON_BIN_DIR/neutron-l3-agent-midonet
}

function midonet_ext_configure_server {
    local plugins
    plugins=$(iniget "$NEUTRON_CONF" DEFAULT service_plugins | tr ',' '\n' |
        grep -Evx ' *|router|.*\.L3RouterPlugin' | tr '\n' ',') || true
    iniset "$NEUTRON_CONF" DEFAULT service_plugins \
        "${plugins}midonet_router,midonet_firewall,lbaas,agent_drain"
    iniset "$NEUTRON_CONF" DEFAULT network_scheduler_driver \
        midonet_ext.services.dhcp.scheduler.WeightScheduler
    if [[ -n $MIDONET_URI ]]; then
        iniset "$NEUTRON_CONF" DEFAULT core_plugin midonet
        iniset "$NEUTRON_CONF" midonet midonet_uri "$MIDONET_URI"
        iniset "$NEUTRON_CONF" midonet username "$MIDONET_USERNAME"
        iniset "$NEUTRON_CONF" midonet password "$MIDONET_PASSWORD"
        iniset "$NEUTRON_CONF" midonet project_id "$MIDONET_PROJECT"
    fi
}

function midonet_ext_configure_agents {
    if is_service_enabled q-l3; then
        iniset "$Q_L3_CONF_FILE" DEFAULT extension_drivers firewall
    fi
    iniset "$MIDONET_EXT_AGENT_CONF" DEFAULT extension_drivers haproxy
    iniset "$MIDONET_EXT_AGENT_CONF" DEFAULT interface_driver openvswitch
    iniset "$MIDONET_EXT_AGENT_CONF" agent root_helper "$Q_RR_COMMAND"
}

function midonet_ext_configure_dashboard {
    cp "$MIDONET_EXT_DIR"/midonet_ext/dashboard/enabled/_[0-9]*.py \
        "$HORIZON_DIR/openstack_dashboard/local/enabled"
}

case "$1 ${2:-}" in
'stack install')
    midonet_ext_install
    ;;
'stack post-config')
    midonet_ext_configure_server
    midonet_ext_configure_agents
    if is_service_enabled horizon; then
        midonet_ext_configure_dashboard
    fi
    ;;
'stack extra')
    run_process q-lb-agent "$NEUTRON_BIN_DIR/neutron-loadbalancer-agent \
--config-file $NEUTRON_CONF --config-file $MIDONET_EXT_AGENT_CONF"
    ;;
unstack*)
    stop_process q-lb-agent
    ;;
esac
