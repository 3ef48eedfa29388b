"""python -m tests.simulation [--slots N] [--first SEED] [--jobs N] | --trace SEED"""

import argparse
import gc
import os
import sys
import time
from collections import Counter, deque
from itertools import count
from multiprocessing import Pool

from tests.support.environment import isolate

isolate()

from tests.simulation.simulation import simulate  # noqa: E402

_PROGRESS_SECONDS = 10
_FAULTS_SHOWN = 3
_SELDOM = (200_000, 50, 100)
"""Thresholds of the search for cycles."""


def verdicts(first, jobs):
    """In the order of their seeds, so that a total does not depend on the number of jobs."""
    with Pool(jobs, gc.set_threshold, _SELDOM) as pool:
        pending = deque()
        for seed in count(first):
            pending.append(pool.apply_async(simulate, [seed]))
            if len(pending) > 2 * jobs:
                yield pending.popleft().get()


def run(options):
    tally, began = Counter(), time.monotonic()
    told = began
    for verdict in verdicts(options.first, options.jobs):
        tally += verdict.tally + Counter(seeds=1, broken=bool(verdict.faults))
        for fault in verdict.faults[:_FAULTS_SHOWN]:
            print(f"Seed {verdict.seed}: {fault}", flush=True)
        done = tally["slots"] >= options.slots or (verdict.faults and options.stop)
        if done or time.monotonic() > told + _PROGRESS_SECONDS:
            told = time.monotonic()
            print(
                f"{tally['slots']:,} slots, {tally['seeds']:,} seeds, {tally['broken']} broken, "
                f"{told - began:.0f} s, {tally['slots'] / (told - began):.0f} slots a second",
                flush=True,
            )
        if done:
            break
    print(", ".join(f"{name} {number:,}" for name, number in sorted(tally.items())))
    return bool(tally["broken"])


def trace(seed):
    faults = simulate(seed, trace=True).faults
    print(*faults, sep="\n")
    return bool(faults)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m tests.simulation")
    parser.add_argument("--slots", type=int, default=1_000_000, help="run seeds until this many")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="processes")
    parser.add_argument("--stop", action="store_true", help="stop at the first broken seed")
    parser.add_argument("--trace", type=int, metavar="SEED", help="print all that one seed does")
    given = parser.parse_args()
    sys.exit(run(given) if given.trace is None else trace(given.trace))
