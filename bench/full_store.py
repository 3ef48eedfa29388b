"""`routines serve` on 100,000 routines and 1,000,000 runs, in turns with one on an empty store."""

import math
import sqlite3
import time
from contextlib import ExitStack, closing
from datetime import timedelta
from statistics import median

from bench.support.contenders import Routines
from bench.support.figures import figure, milliseconds_of
from bench.support.filling import fill, world_in
from bench.support.herd import ROUNDS, data_folder, herd_on
from bench.support.sink import Sink
from infra.local.folder import Folder
from shared.rules.ids import new_guild_id
from tests.support.api import path_of

ROUTINES, RUNS = 100_000, 1_000_000
MOST = 1.2
_COPY = """INSERT INTO items SELECT replace(pk, :old, :new), replace(sk, :old, :new), version,
    format, replace(body, :old, :new), due, expires, replace(list0, :old, :new),
    replace(list1, :old, :new), replace(list2, :old, :new) FROM first"""


def run():
    with ExitStack() as stack:
        sink = stack.enter_context(Sink())
        folders = [stack.enter_context(data_folder()) for _ in range(2)]
        empty, full = pair = [stack.enter_context(closing(Routines(each))) for each in folders]
        _fill(full.server.data)
        _compare("Start-up", pair, _start_up, 2 * ROUNDS + 1)
        requests = {each: _requests(each.server.api) for each in pair}
        for name in requests[empty]:
            _compare(name, pair, lambda each, n=name: milliseconds_of(requests[each][n])[0], 49)
        _compare("A lone routine", pair, lambda each: _p99(each, sink, 1), 2 * ROUNDS + 1)
        _compare("p99 of 1,000", pair, lambda each: _p99(each, sink, 1000), ROUNDS)


def _fill(data):
    """One guild made as usual, and copies of it. All is days ahead, so none of it falls due."""
    with world_in(data) as world:
        world.clock.set(world.clock.now() + timedelta(days=4))
        first = fill(world, days=2)
    guilds = math.ceil(max(ROUTINES / first.routines, RUNS / first.runs))
    old = first.guild["id"].removeprefix("gld_")
    with closing(sqlite3.connect(Folder(data).table)) as db, db:
        db.execute("CREATE TEMP TABLE first AS SELECT * FROM items WHERE instr(pk || sk, ?)", [old])
        db.execute("PRAGMA journal_mode = OFF")
        for _ in range(guilds - 1):
            db.execute(_COPY, {"old": old, "new": new_guild_id().removeprefix("gld_")})
    stored = f"{guilds * first.routines:,} routines and {guilds * first.runs:,} runs"
    figure(f"The full store: {stored}", Folder(data).table.stat().st_size / 2**20, "MB")


def _compare(name, pair, measure, times):
    rounds = [[measure(each) for each in pair] for _ in range(times)]
    empty, full = map(median, zip(*rounds, strict=True))
    figure(f"{name}: {full:,.1f} ms against {empty:,.1f} ms", full / empty, "times", most=MOST)


def _start_up(contender):
    contender.kill()
    began = time.time()
    contender.start()
    return (Folder(contender.server.data).url.stat().st_mtime - began) * 1000


def _requests(api):
    guild = api.guild()
    agent = api.agent(guild)
    routine, *_ = [api.routine(agent, cron=f"{n} 0 1 1 *") for n in range(10)]
    api.post(f"{path_of(routine)}/run")
    return {
        "Listing routines": lambda: api.get(f"/api/agents/{agent['id']}/schedules"),
        "Listing runs": lambda: api.get(f"/api/guilds/{guild['id']}/runs"),
        "The overview": lambda: api.get(f"/api/guilds/{guild['id']}/overview"),
        "Making and deleting a routine": lambda: api.delete(path_of(api.routine(agent))),
    }


def _p99(contender, sink, count):
    arrived = herd_on(contender, sink, count, allowance=2 * Routines.seconds_a_schedule)
    assert arrived, "The routines were not made in time. Is the machine busy?"
    return arrived.ms(99)
