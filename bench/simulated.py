"""SIMULATED: 10,000 due at once on a model of AWS. See `bench/support/modelled_aws.py`."""

from copy import copy
from datetime import timedelta
from random import Random
from unittest.mock import patch

from bench.support.contenders import write_herd
from bench.support.figures import figure, percentile
from bench.support.modelled_aws import Aws
from shared.garbage import collect_seldom
from shared.store.records.runs import Run
from tests.support.clock import START
from tests.support.memory_table import MemoryTable
from tests.support.world import World

HERD = 10_000
WARM_UNITS = 20_000
_DUE = 120
_TICKS = (85, 145, 205)
"""Seconds from the start, as `_DUE` is."""


def run():
    collect_seldom()
    world = World(MemoryTable())
    due = START + timedelta(seconds=_DUE)
    # Ids decide which guilds share a partition, and so how long a new table takes.
    with patch("secrets.token_bytes", Random(0).randbytes):
        write_herd(world, "http://agent.test/", HERD, due.timestamp())
    filled = world.table
    for name, warm_units, most in (("a new table", 0, 30), ("a warmed table", WARM_UNITS, 10)):
        for agent_seconds in (0, 20):
            world.table = _copy_of(filled)
            aws = Aws(world, warm_units=warm_units, agent_seconds=agent_seconds)
            aws.run(_TICKS)
            _report(f"SIMULATED: {HERD:,} on {name}, agents take {agent_seconds} s", aws, most)
            runs = [Run.from_item(item) for item in world.table if item.key.sk == Run.kind]
            figure(
                "  runs not recorded as succeeded",
                sum(r.status != "succeeded" for r in runs),
                most=0,
            )


def _copy_of(table):
    other = MemoryTable()
    other.partitions.update({name: copy(items) for name, items in table.partitions.items()})
    other.due_index.update(table.due_index)
    return other


def _report(title, aws, most):
    late = [times[0] - _DUE for times in aws.calls.values()]
    wrong = HERD - len(late) + sum(len(t) > 1 or t[0] < _DUE for t in aws.calls.values())
    print(f"  {title}: {', '.join(f'{n:,} {name}' for name, n in aws.tally.items())}")
    figure("  the last call", max(late), "s", most=most)
    figure("  p50", percentile(late, 50), "s")
    figure("  calls lost, doubled or early", wrong, most=0)
