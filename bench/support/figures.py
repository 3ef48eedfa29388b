"""Timing things, and printing a figure beside its target."""

import math
import time


def percentile(values, percent):
    return sorted(values)[math.ceil(len(values) * percent / 100) - 1]


def milliseconds_of(work, times=1):
    """How long each of `times` calls took."""
    took = []
    for _ in range(times):
        began = time.perf_counter()
        work()
        took.append((time.perf_counter() - began) * 1000)
    return took


def figure(name, value, unit="", *, most=None):
    verdict = "" if most is None else f"{'met' if value <= most else 'MISSED'}: {_number(most)}"
    print(f"  {name:<64}{_number(value):>10} {unit:<9}{verdict}".rstrip(), flush=True)


def _number(value):
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
