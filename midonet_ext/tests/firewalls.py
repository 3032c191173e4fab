# SPDX-License-Identifier: Apache-2.0
"""Routers and firewall resources, made through the API."""

import json
import re

from midonet_ext.services.firewall.server import activity
from midonet_ext.services.firewall.server import status
from midonet_ext.services.firewall.server import store
from midonet_ext.tests import support

GROUPS = '/fwaas/firewall_groups'
POLICIES = '/fwaas/firewall_policies'
RULES = '/fwaas/firewall_rules'
TRACE = '/fwaas/firewall_trace'


def rule_body(text):
    """Take "allow tcp 80", or "deny icmp ip_version=6"."""
    words = text.split()
    plain = [word for word in words if '=' not in word]
    return {
        **dict(
            zip(
                ['action', 'protocol', 'destination_port'], plain, strict=False
            )
        ),
        **dict(word.split('=') for word in words if '=' in word),
    }


class Api:
    def __init__(self, cloud):
        self.cloud = cloud

    def request(self, method, path, body, **kwargs):
        collection = re.sub('^/(fwaas|lb|vpn)', '', path).split('/')[1]
        kind = collection.replace('policies', 'policys')[:-1]
        body = {kind.replace('-', '_'): body}
        return self.cloud.request(method, path, body, **kwargs)

    def create(self, path, **body):
        return self._result(self.request('POST', path, body))

    def update(self, path, resource_id, **body):
        return self._result(self.request('PUT', f'{path}/{resource_id}', body))

    def show(self, path, resource_id):
        return self._result(self.cloud.request('GET', f'{path}/{resource_id}'))

    @staticmethod
    def _result(response):
        assert response.ok, response.text
        (resource,) = response.json().values()
        return resource

    def network(self, *cidrs, secured=False, dhcp=False, **body):
        """Return its id, and its subnets' ids.

        On a production sandbox, only a ``secured`` one has security groups.
        """
        if self.cloud.layout.options.production:
            body.setdefault('port_security_enabled', secured)
        network = self.create('/networks', **body)['id']
        return network, [
            self.create(
                '/subnets',
                network_id=network,
                cidr=cidr,
                ip_version=6 if ':' in cidr else 4,
                enable_dhcp=dhcp,
            )['id']
            for cidr in cidrs
        ]

    def attach(self, router, subnet):
        path = f'/routers/{router}/add_router_interface'
        return self.cloud.call('PUT', path, {'subnet_id': subnet})['port_id']

    def rule(self, text):
        return self.create(RULES, **rule_body(text))['id']

    def policy(self, *texts):
        rules = list(map(self.rule, texts))
        return self.create(POLICIES, firewall_rules=rules)['id']

    def rules_of(self, policy):
        return self.show(POLICIES, policy)['firewall_rules']

    def insert(self, policy, rule, **where):
        body = {'firewall_rule_id': rule, **where}
        return self.cloud.call('PUT', f'{POLICIES}/{policy}/insert_rule', body)

    def remove(self, policy, rule):
        body = {'firewall_rule_id': rule}
        return self.cloud.call('PUT', f'{POLICIES}/{policy}/remove_rule', body)

    def group(self, ports, ingress=None, egress=None):
        return self.create(
            GROUPS,
            ports=ports,
            ingress_firewall_policy_id=ingress,
            egress_firewall_policy_id=egress,
        )['id']

    def status(self, group):
        shown = self.show(GROUPS, group)
        return shown['status'], shown['status_description']

    def settle(self, group, status='ACTIVE'):
        """Wait for a status, and return its description."""

        def has_it():
            found = self.status(group)
            assert found[0] == status, found
            return found

        return support.eventually(has_it, 120)[1]


class Router:
    """A router with one interface. The test plays its agents' part."""

    def __init__(self, api, **body):
        self.cloud = api.cloud
        self.id = api.create('/routers', **body)['id']
        self.network, (subnet,) = api.network('10.0.0.0/24')
        self.port = api.attach(self.id, subnet)

    def bind(self, host, extensions=('firewall',), **columns):
        configurations = json.dumps({'extensions': extensions})
        row = support.agent_row(host, configurations=configurations, **columns)
        support.insert_agents(self.cloud.engine, [row])
        self.cloud.sql(
            'INSERT INTO routerl3agentbindings '
            '(router_id, l3_agent_id, binding_index) VALUES (:r, :a, :n)',
            r=self.id,
            a=row['id'],
            n=int(host[-1]),
        )

    def pull(self):
        with self.cloud.engine.connect() as connection:
            return store.router_firewall(connection, self.id).groups

    def report(self, host, groups, error=None):
        outcomes = {
            g.id: {'revision': g.revision, 'error': error} for g in groups
        }
        report = {self.id: outcomes}
        with self.cloud.engine.begin() as connection:
            outdated = status.record(connection, host, report)
        with self.cloud.engine.begin() as connection:
            status.finish_creations(connection, report)
        return outdated

    def report_activity(self, host, group, denied=(), **ingress):
        counted = {'counters': {'ingress': ingress}, 'denied': list(denied)}
        with self.cloud.engine.begin() as connection:
            return activity.record(connection, host, self.id, {group: counted})
