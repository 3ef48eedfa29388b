"""Killed amid 300: who is never called, and who is called twice.

300 schedules fall due in one second, and each agent takes 0.2 s to answer. Once 100 calls have
arrived the scheduler gets `kill -9`, and is started again at once on the same data. Of Temporal it
is the worker that is killed, and not the server.
"""

import math
import time
from collections import Counter, defaultdict
from contextlib import closing

from bench.support.contenders import Routines, installed_peers
from bench.support.figures import figure
from bench.support.herd import data_folder
from bench.support.sink import Sink

COUNT = 300
_HOLD_SECONDS = 0.2
_LEAD_SECONDS = 5
_QUIET_SECONDS = 20
"""How long to listen for a second call, once every agent has had a first."""
_PATIENCE_SECONDS = 120
"""After the restart. It allows for a lease to lapse and for a pass to find it."""


def run():
    for kind in installed_peers():
        _measure(kind.name, kind)
    _measure("Routines, ordinary runners", Routines)
    _measure("Routines, idempotent runners", Routines, idempotent=True)


def _measure(title, kind, **options):
    with (
        data_folder() as folder,
        Sink(_HOLD_SECONDS) as sink,
        closing(kind(folder, **options)) as contender,
    ):
        contender.start()
        due = _schedule(contender, sink)
        under_way = _wait(lambda: len(sink.arrivals) >= COUNT // 3, _PATIENCE_SECONDS, every=0.002)
        assert under_way, f"{kind.name} did not make a third of its calls."
        contender.kill()
        before = len(sink.arrivals)
        contender.start()
        _wait(lambda: _is_over(contender, sink), _PATIENCE_SECONDS, every=1)
        calls = _calls(contender, sink)
        print(f"  {title}")
        figure("  Calls made before the kill", before)
        figure("  The last call, after the due time", sink.arrivals[-1][0] - due, "s")
        if kind is Routines:
            _report_ours(calls, contender.runs(), **options)
        else:
            _report_calls(calls)


def _schedule(contender, sink):
    contender.prepare(sink.url, COUNT)
    due = math.ceil(time.time() + _LEAD_SECONDS + 2 * COUNT * contender.seconds_a_schedule)
    contender.schedule(due)
    assert time.time() < due - 2, f"{contender.name} was slow to schedule. Is the machine busy?"
    time.sleep(due - time.time() - 0.5)
    return due


def _wait(done, seconds, *, every):
    give_up = time.monotonic() + seconds
    while not (finished := done()) and time.monotonic() < give_up:
        time.sleep(every)
    return finished


def _is_over(contender, sink):
    """A run of ours that is still open may yet be tried again, however long the silence."""
    quiet = time.time() - sink.arrivals[-1][0] > _QUIET_SECONDS
    if not quiet or len(_calls(contender, sink)) < COUNT:
        return False
    return not isinstance(contender, Routines) or all(r["finished_at"] for r in contender.runs())


def _calls(contender, sink):
    """The `webhook-id` of each call, by its schedule's number. The peers send none."""
    calls = defaultdict(list)
    for _, headers, body in list(sink.arrivals):
        calls[contender.schedule_in(body)].append(headers.get("webhook-id"))
    return calls


def _report_calls(calls, *, most_lost=None, most_doubled=None):
    figure("  Never called", COUNT - len(calls), most=most_lost)
    figure("  Called twice or more", sum(len(ids) > 1 for ids in calls.values()), most=most_doubled)


def _report_ours(calls, runs, *, idempotent=False):
    """An ordinary agent is called at most once, and an idempotent one at least once."""
    _report_calls(calls, **{"most_lost" if idempotent else "most_doubled": 0})
    strays = sum(None in ids or len(set(ids)) > 1 for ids in calls.values())
    figure("  Not always under one webhook-id", strays, most=0)
    counts = Counter(run["schedule_id"] for run in runs)
    figure("  Slots with no run", COUNT - len(counts), most=0)
    figure("  Slots with several runs", sum(count > 1 for count in counts.values()), most=0)
    figure("  Runs left unfinished", sum(not run["finished_at"] for run in runs), most=0)
    figure("  Runs that succeeded", sum(run["status"] == "succeeded" for run in runs))
    unknown = sum(run["reason"] == "outcome-unknown" for run in runs)
    figure("  Runs that say outcome-unknown", unknown)
