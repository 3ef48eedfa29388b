"""What an idle minute and one wake-up use, measured."""

import io
import statistics
import tempfile
import time
from collections import Counter
from contextlib import closing, contextmanager, redirect_stdout
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from infra.aws.emulator import emulator
from shared.store.dynamo import SHARDS
from shared.store.records.runs import Run
from shared.store.sqlite import SqliteTable
from shared.telemetry import logger
from tests.support.clock import iso
from tests.support.deployment import Deployment, sample
from tests.support.endpoint import Endpoint
from tests.support.meter import MeteredTable, size_of
from tests.support.server import eventually
from tests.support.world import World

INSTRUCTION = "x" * 500
_OVERHEAD_BYTES = 100
"""What DynamoDB adds to each item, and to each entry of an index."""
_TIMED = 7


@dataclass(frozen=True)
class Usage:
    tick: dict
    wake_up: dict
    stored_bytes: int
    """For a finished run, with its three index entries."""
    pass_seconds: float
    fire_seconds: float


def measured():
    with closing(Endpoint()) as endpoint, tempfile.TemporaryDirectory() as folder:
        return Usage(*_counts(Path(folder), endpoint), *_durations(Path(folder), endpoint))


def _counts(folder, endpoint):
    """A day of an hourly routine, so that the daily chores are shared among its wake-ups."""
    with closing(SqliteTable(folder / "table.sqlite")) as sqlite:
        world = World(MeteredTable(sqlite))
        with _counting(world) as tick:
            world.tick()
        with _counting(world):
            guild = world.api.guild()
            agent = world.api.agent(guild, endpoint.runner())
            world.api.routine(agent, cron="30 * * * *", instruction=INSTRUCTION)
            world.run_for(hours=1)
        with _counting(world) as day:
            world.run_for(days=1)
        assert len(endpoint.calls) == 25
        item = sqlite.get(Run.key_of(guild["id"], endpoint.calls[-1].data["run_id"]))
    entries = sum(len(name) + len(item.key.pk) + len(item.key.sk) for name in item.lists)
    wake_up = {name: (day[name] - day["ticks"] * tick[name]) / 24 for name in day}
    # Looks at the due index are the ticker's, and the tests' world makes some of its own.
    wake_up["requests"] -= wake_up["looks"] * SHARDS
    wake_up["read_units"] -= wake_up["looks"] * SHARDS / 2
    return tick, wake_up, size_of(item) + entries + 4 * _OVERHEAD_BYTES


@contextmanager
def _counting(world):
    used, log = Counter(), io.StringIO()

    def count_calls(name, owner, method):
        def counted(*arguments):
            used[name] += 1
            return getattr(type(owner), method)(owner, *arguments)

        setattr(owner, method, counted)

    count_calls("ticks", world, "tick")
    count_calls("invokes", world, "fire")
    count_calls("looks", world.table, "due")
    stream = logger.registered_handler.setStream(log)
    try:
        with world.table.billing() as bill, redirect_stdout(log):
            yield used
    finally:
        logger.registered_handler.setStream(stream)
    used["requests"], used["read_units"] = bill.requests, bill.read_units
    used["write_units"], used["due_write_units"] = bill.write_units, bill.due_write_units
    used["log_bytes"] = len(log.getvalue())


def _durations(folder, endpoint):
    """Medians of the built functions, warm, on ministack."""
    more = {"ROUTINES_REACH": "local"}
    with emulator() as aws, closing(Deployment(aws, folder, more, FireConcurrencyCap=0)) as built:
        built.holding = True
        passes = [_timed(built, "ticker", sample("ticker"), 6) for _ in range(_TIMED)]
        guild = built.api.guild()
        agents = [built.api.agent(guild, endpoint.runner(), f"No. {n}") for n in range(_TIMED)]
        first = datetime.now(UTC).replace(microsecond=0) + timedelta(seconds=8)
        for n, agent in enumerate(agents):
            at = iso(first + timedelta(seconds=n))
            built.api.routine(agent, at=at, instruction=INSTRUCTION)
        built.invoke("ticker", sample("ticker"))

        def claimed():
            return [event for event in built.held if "runs" in event]

        eventually(lambda: sum(len(event["runs"]) for event in claimed()) == _TIMED, 60)
        fires = [_timed(built, "fire", event) for event in claimed()]
    return statistics.median(passes), statistics.median(fires)


def _timed(deployment, *invocation):
    began = time.perf_counter()
    deployment.invoke(*invocation).result(60)
    return time.perf_counter() - began
