# SPDX-License-Identifier: Apache-2.0
from midonet_ext.services.loadbalancer.node import model
from midonet_ext.services.loadbalancer.server import statistics


def test_totals_survive_repeats_restarts_and_moves():
    row = statistics.zeros('pool')
    totals = []
    for device, count in ('a', 5), ('a', 5), ('a', 7), ('a', 1), ('b', 4):
        reading = model.Counters(count, count, count, active_connections=count)
        statistics.record(row, device, reading._asdict())
        totals.append((row.bytes_in, row.active_connections))
    assert totals == [(5, 5), (5, 5), (7, 7), (8, 1), (12, 4)]
