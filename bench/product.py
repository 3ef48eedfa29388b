"""Every route, page and tool, on a guild of 50 routines and on one of 500, each a month old.

A time is the CPU that a warm api function spends on SQLite, the least of three. Requests and read
units are what DynamoDB would be asked. Each request finds the guild as the first did.
"""

import gc
import tempfile
import time
from contextlib import closing, contextmanager, redirect_stdout
from io import StringIO
from pathlib import Path
from typing import NamedTuple

from bench.support.figures import figure, percentile
from bench.support.filling import SIZES
from bench.support.visiting import inhabit, visits
from functions.api import handler
from shared.garbage import collect_seldom
from shared.store.sqlite import SqliteTable
from shared.store.table import ANY, Action
from shared.telemetry import logger
from tests.support.api import Api
from tests.support.endpoint import Endpoint
from tests.support.meter import MeteredTable
from tests.support.world import URL, World

_TIMES = 3
_SLOWEST = 20
_NOTICEABLE_MS = 5
_NOTICEABLE_READS = 10
_REFUSALS = ('"refused":true', 'role="alert"', 'aria-invalid="true"')


class Cost(NamedTuple):
    accepted: bool
    ms: float
    requests: int
    reads: float
    size: int
    status: int


class UndoableTable(SqliteTable):
    _before = None

    def commit_each(self, commits):
        if self._before is not None:
            keys = [action.key for actions in commits for action in actions]
            stored = {item.key: item for item in self.get_many(keys)}
            self._before = {key: stored.get(key) for key in keys} | self._before
        return super().commit_each(commits)

    @contextmanager
    def undoing(self):
        self._before = {}
        try:
            yield
        finally:
            before, self._before = self._before, None
            self.commit_each([[Action(key, ANY, old, not old)] for key, old in before.items()])


class Stopwatch:
    """Its `api` notes the CPU of the handler alone, without the client's."""

    def __init__(self, world):
        self._world, self._ms = world, 0
        self.api = Api(URL, handle=self._handle)

    def cost_of(self, visit):
        send = next((way for way in visit.ways if _accepted(self._undone(way))), visit.ways[0])
        if visit.name.startswith("GET "):
            send()  # What a read keeps, such as a past day's counts, is there for the next.
        took = []
        for _ in range(_TIMES):
            reply = self._undone(send)
            took.append(self._ms)
        store, table = self._world.store, self._world.table
        store.table = MeteredTable(table)
        with store.table.billing() as bill:
            self._undone(send)
        store.table = table
        answer = len(reply.content), reply.status_code
        return Cost(_accepted(reply), min(took), bill.requests, bill.read_units, *answer)

    def _undone(self, send):
        with self._world.table.undoing():
            reply = send()
        self._world.invokes.clear()
        return reply

    def _handle(self, event):
        began = time.process_time()
        reply = handler.handle(self._world.rt, event)
        self._ms = (time.process_time() - began) * 1000
        return reply


def run():
    logger.setLevel("WARNING")
    report(*map(_measure, SIZES))


def _measure(routines):
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(UndoableTable(Path(folder) / "table.sqlite")) as table,
        closing(Endpoint()) as endpoint,
        redirect_stdout(StringIO()),
    ):
        world = World(table)
        return costs_in(world, inhabit(world, endpoint, routines))


def costs_in(world, cast):
    """With the garbage collector set as a function and `routines serve` set it."""
    watch = Stopwatch(world)
    gc.collect()
    gc.freeze()
    collect_seldom()
    return {v.name: watch.cost_of(v) for v in visits(watch.api, cast, world.clock.now())}


def _accepted(reply):
    """A tool's refusal is a 200, and so is a form that is shown again with its errors."""
    if "/sign-in" in reply.headers.get("Location", ""):
        return reply.url.endswith("/sign-out")
    refusals = _REFUSALS if reply.request.method == "POST" else ()
    return reply.status_code < 400 and not any(each in reply.text for each in refusals)


def report(small, large):
    timed = [name for name in large if small[name].accepted and large[name].accepted]
    timed.sort(key=lambda name: -large[name].ms)
    figure("routes, pages and tools", len(large))
    figure("refused, and so not timed", len(large) - len(timed), most=0)
    figure("failed", sum(cost.status >= 500 for cost in (*small.values(), *large.values())), most=0)
    for routines, costs in zip(SIZES, (small, large), strict=True):
        for percent in (50, 95):
            took = percentile([costs[name].ms for name in timed], percent)
            figure(f"{routines} routines: p{percent} among them", took, "ms")
    outgrowing = {name for name in timed if _outgrows_answer(small[name], large[name])}
    growing = [name for name in timed[_SLOWEST:] if name in outgrowing]
    for title, names in (
        ("The slowest", timed[:_SLOWEST]),
        ("Others that outgrow their answers", growing),
    ):
        heading = f"{title}, at {SIZES[0]} and {SIZES[1]} routines"
        print(f"\n  {heading:<64}{'ms':>12}{'requests':>12}{'reads':>12}{'KB':>12}")
        for name in names:
            mark = " outgrows" * (name in outgrowing and name not in growing)
            print(f"  {_short(name):<64}{_columns(small[name], large[name])}{mark}")
    if refused := sorted(large.keys() - timed):
        print("\n  Refused, and so not timed")
    for name in refused:
        print(f"  {_short(name):<64}{small[name].status:>7}{large[name].status:>5}")


def _outgrows_answer(small, large):
    """Whether its time or its reads grow by twice as much as its answer does."""
    allowed = 2 * max(1, large.size / max(1, small.size))
    return (
        large.ms > max(allowed * small.ms, small.ms + _NOTICEABLE_MS)
        or large.reads > max(allowed * small.reads, small.reads + _NOTICEABLE_READS)
        or large.requests > allowed * small.requests
    )


def _columns(small, large):
    both = [(cost.ms, cost.requests, cost.reads, cost.size / 1000) for cost in (small, large)]
    return "".join(f"{few:>7.0f}{many:>5.0f}" for few, many in zip(*both, strict=True))


def _short(name):
    return (
        name.replace("/guilds/{guild_id}/", "/…/").replace("{guild_id}", "…").replace("_id}", "}")
    )
