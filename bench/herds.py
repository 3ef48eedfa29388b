"""`routines serve` under larger herds, slow agents and a noisy neighbour."""

from statistics import median

from bench.support.contenders import ROUTINES_A_GUILD, Routines
from bench.support.figures import figure
from bench.support.herd import ROUNDS, herd


def run():
    thousand = _p99(1000, _herds(1000))
    # Guilds are filled in order, so one routine more is alone in its own.
    large = _herds(10_000 + 1)
    figure("  over that of 1,000", _p99(10_000, large) / thousand, "times", most=12)
    figure("  peak memory", max(each.megabytes for each in large), "MB", most=500)
    figure("  another guild's lone routine", _last(large), "ms", most=1000)

    beside = _last(_herds(ROUTINES_A_GUILD + 1))
    figure("A lone routine beside one full guild's herd", beside, "ms", most=1000)

    slow = median(each.ms(100) for each in _herds(1000, hold=10))
    figure("The last call to 1,000 agents that each take 10 s", slow, "ms", most=3000)


def _herds(count, **how):
    results = [herd(Routines, count, **how) for _ in range(ROUNDS)]
    assert not any(each.lost or each.doubled or each.ms(1e-9) < 0 for each in results)
    return results


def _p99(count, results):
    p99 = median(each.ms(99) for each in results)
    figure(f"{count:,} due at once: p99", p99, "ms")
    figure("  p50", median(each.ms(50) for each in results), "ms")
    figure("  CPU for a wake-up", median(each.cpu_seconds for each in results) / count * 1000, "ms")
    return p99


def _last(results):
    return median(each.late[max(each.late)] for each in results)
