# SPDX-License-Identifier: Apache-2.0
"""Pools as the server describes them."""

from midonet_ext.services.loadbalancer.node import model
from midonet_ext.tests import support


def member(address='10.0.0.10', **changes):
    defaults = {'address': address, 'protocol_port': 80, 'weight': 1}
    return {'id': support.new_id(), **defaults, **changes}


def monitor(**changes):
    return {
        'id': support.new_id(),
        'type': 'HTTP',
        'delay': 5,
        'timeout': 5,
        'max_retries': 3,
        'http_method': 'GET',
        'url_path': '/',
        'expected_codes': '200',
        **changes,
    }


def vip(**changes):
    return {
        'id': support.new_id(),
        'address': '10.0.0.5',
        'protocol_port': 80,
        'connection_limit': -1,
        'persistence': None,
        'cookie_name': None,
        'port': dict.fromkeys(model.Port._fields),
        **changes,
    }


def pool(**changes):
    return {
        'id': support.new_id(),
        'revision': 1,
        'protocol': 'HTTP',
        'lb_method': 'ROUND_ROBIN',
        'admin_state_up': True,
        'members': [member()],
        'monitors': [monitor()],
        'vip': vip(),
        **changes,
    }
