"""`routines serve` beside APScheduler, DBOS and Temporal, taken in turns in one run."""

from statistics import median

from bench.support.contenders import APScheduler, Routines, installed_peers
from bench.support.figures import figure
from bench.support.herd import ROUNDS, herd


def run():
    peers = installed_peers()

    lone = _median_lateness("A lone schedule", peers, 1, rounds=2 * ROUNDS - 1)
    for peer in peers:
        most = 2 if peer is APScheduler else 0.5
        figure(f"  Routines over {peer.name}", lone[Routines] / lone[peer], "times", most=most)

    many = _median_lateness("p99 of 1,000", peers, 1000, rounds=ROUNDS)
    best = min(peers, key=many.get)
    figure(f"  Routines over the best, {best.name}", many[Routines] / many[best], "times", most=0.5)


def _median_lateness(title, peers, count, rounds):
    arrived = {kind: [] for kind in (Routines, *peers)}
    for _ in range(rounds):
        for kind, results in arrived.items():
            results.append(herd(kind, count))
    medians = {}
    for kind, results in arrived.items():
        late = [result.ms(99) for result in results]
        medians[kind] = median(late)
        spread = f"{min(late):,.0f} to {max(late):,.0f} in {rounds} runs"
        figure(f"{title}: {kind.name} ({spread})", medians[kind], "ms")
    ours = arrived[Routines]
    early = sum(ms < 0 for result in ours for ms in result.late.values())
    figure("  Routines: calls that came early", early, most=0)
    figure("  Routines: calls lost or doubled", sum(r.lost + r.doubled for r in ours), most=0)
    if count == 1:
        figure("  Routines: the latest", max(result.ms(100) for result in ours), "ms", most=50)
    return medians
