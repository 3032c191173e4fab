# SPDX-License-Identifier: Apache-2.0
"""Compare contenders in turns, so that a busy moment hits them all."""

import statistics
import time

import prettytable


def medians(contenders, rounds):
    """Time each function once a round; return their medians in seconds."""
    times = {name: [] for name in contenders}
    for _ in range(1 + rounds):
        for name, run in contenders.items():
            started_at = time.perf_counter()
            run()
            times[name].append(time.perf_counter() - started_at)
    # The first round warms the caches.
    return {name: statistics.median(each[1:]) for name, each in times.items()}


def until(probe):
    """Wait with a fine and steady step, for a time that is measured."""
    while not probe():
        time.sleep(0.05)


def peak_megabytes(process):
    """Return the most memory that a process has held at any time."""
    with open(f'/proc/{process.pid}/status') as status:
        (peak,) = (line.split()[1] for line in status if 'VmHWM' in line)
    return int(peak) * 1024 / 1e6


class Figures:
    def __init__(self):
        self._rows = []

    def add(self, name, value, unit='', at_least=None, at_most=None):
        target, met = '', True
        if at_least is not None:
            target, met = f'>= {at_least}', value >= at_least
        if at_most is not None:
            target, met = f'<= {at_most}', value <= at_most
        verdict = target and ('met' if met else 'MISSED')
        self._rows.append([name, f'{value:.4g} {unit}', target, verdict])

    def flush(self):
        rows, self._rows = self._rows, []
        table = prettytable.PrettyTable(
            ['', 'value', 'target', ' '], align='l'
        )
        table.add_rows(rows)
        print(f'\n{table}')
        return [row[0] for row in rows if row[-1] == 'MISSED']
