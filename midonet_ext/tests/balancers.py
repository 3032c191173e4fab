# SPDX-License-Identifier: Apache-2.0
"""Load balancers made through the API, and agents that are only rows."""

from midonet_ext.scheduler import reports
from midonet_ext.services.loadbalancer import kind
from midonet_ext.tests import firewalls
from midonet_ext.tests import support

POOLS = '/lb/pools'
VIPS = '/lb/vips'
MEMBERS = '/lb/members'
MONITORS = '/lb/health_monitors'


class Api(firewalls.Api):
    def pool(self, subnet, **body):
        defaults = {'protocol': 'HTTP', 'lb_method': 'ROUND_ROBIN'}
        return self.create(POOLS, subnet_id=subnet, **defaults | body)

    def vip(self, pool, **body):
        defaults = {key: pool[key] for key in ('protocol', 'subnet_id')}
        defaults |= {'protocol_port': 80, 'project_id': pool['project_id']}
        return self.create(VIPS, pool_id=pool['id'], **defaults | body)

    def member(self, pool, address, **body):
        body = {'address': address, 'protocol_port': 8080, **body}
        return self.create(MEMBERS, pool_id=pool['id'], **body)

    def monitor(self, *pools, **body):
        defaults = {'type': 'HTTP', 'delay': 1, 'timeout': 1, 'max_retries': 2}
        monitor = self.create(MONITORS, **defaults | body)
        for pool in pools:
            path = f'{POOLS}/{pool["id"]}/health_monitors'
            link = {'health_monitor': {'id': monitor['id']}}
            self.cloud.call('POST', path, link)
        return monitor

    def wait(self, resource, status='ACTIVE', path=POOLS):
        def has_it():
            shown = self.show(path, resource['id'])
            assert shown['status'] == status, shown
            return shown

        return support.eventually(has_it, 120)

    def host_of(self, pool):
        path = f'{POOLS}/{pool["id"]}/loadbalancer-agent'
        return self.cloud.call('GET', path)['agent']['host']

    def stats(self, pool):
        return self.cloud.call('GET', f'{POOLS}/{pool["id"]}/stats')['stats']

    def delete_balancers(self):
        for path in VIPS, POOLS, MONITORS:
            (found,) = self.cloud.call('GET', path).values()
            for resource in found:
                self.cloud.call('DELETE', f'{path}/{resource["id"]}')


class StandIn:
    """A load balancer agent's row, and its reports, with no process."""

    def __init__(self, engine, host, alive=True, zone=None, **capacities):
        row = support.agent_row(
            host,
            alive,
            agent_type=kind.KIND.agent_type,
            availability_zone=zone,
        )
        support.insert_agents(engine, [row])
        self.id, self.host, self._engine = row['id'], host, engine
        self.devices = {
            name: {
                'driver': 'f5' if name.startswith('bigip') else 'haproxy',
                'capacity': capacity,
                'load': 0,
                'error': None,
                'resources': {},
            }
            for name, capacity in (capacities or {'haproxy': 100}).items()
        }
        self.sync()

    def sync(self):
        with self._engine.begin() as connection:
            return reports.record(connection, self.id, self.devices)

    def apply(self, error=None):
        """Report on all that is assigned, and drop what is not."""
        for name, assignment in self.sync().assignments.items():
            self.devices[name]['resources'] = {
                resource_id: revision
                and {'revision': revision, 'error': error}
                for resource_id, revision in assignment.items()
            }
        return self.sync()
