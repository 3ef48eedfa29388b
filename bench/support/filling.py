"""A large guild with a month behind it.

Its agents and routines are made by the operations that users call. Its runs and their counts are
written straight to the table, since carrying out that many would take minutes.
"""

from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from itertools import groupby, takewhile
from random import Random

from infra.local.folder import Folder, kept_secret
from shared.engine.scenes import new_day
from shared.operations.schedules import entries_in
from shared.rules.ids import slot_run_id, timed_id, without_guild
from shared.rules.planning import plan_from
from shared.rules.runs import Reason, Status, Trigger, Usage
from shared.rules.timetable import timetable
from shared.store.records.routines import OUTCOME_LETTERS
from shared.store.records.runs import Run
from shared.store.records.tallies import MOST_UNFORESEEN
from shared.store.sqlite import SqliteTable
from shared.store.table import ANY, MOST_ACTIONS, Action
from shared.vault import Vault
from tests.support.api import ADMIN_TOKEN
from tests.support.meter import MeteredTable
from tests.support.world import World

SIZES = (50, 500)
"""The routines of a usual guild, and of one ten times that, which is as large as they come."""
_ZONES = ("UTC", "Europe/Paris", "America/New_York", "Asia/Kolkata")
_ROUTINES_AN_AGENT = 10
_EVENTS_A_DAY = 9
_INSTRUCTION = "Read what has come in since the last run, and write up what needs a person. " * 5


@dataclass(frozen=True)
class Filled:
    guild: dict
    agents: list
    routines: int
    runs: int
    since: datetime


@contextmanager
def world_in(path):
    """A `World` over the data folder of a `routines serve`, with a `MeteredTable`."""
    folder = Folder(path)
    path.mkdir(parents=True, exist_ok=True)
    world = World(MeteredTable(SqliteTable(folder.table)))
    vault = Vault(lambda: kept_secret(folder.sealing_key), lambda: ADMIN_TOKEN)
    world.rt = replace(world.rt, vault=vault)
    world.clock.set(datetime.now(UTC))
    try:
        yield world
    finally:
        world.table.close()


def fill(world, *, routines=500, days=31):
    """Up to the world's present. 500 routines make a little over 100,000 runs in 31 days.

    Nearly all fire every day, on timings of their own, which is the most there can be to add up.
    """
    api, now, rng = world.api, world.clock.now(), Random(0)
    world.clock.set(since := now - timedelta(days=days))
    guild = api.guild("Large")
    agents = [api.agent(guild, name=f"Agent {n}") for n in range(0, routines, _ROUTINES_AN_AGENT)]
    for number in range(routines):
        _add_routine(api, agents[number // _ROUTINES_AN_AGENT], number)
    world.invokes.clear()
    world.clock.set(now)
    made = 0
    for entry in sorted(entries_in(world.store, guild["id"]), key=lambda e: e.definition.title):
        runs = [_run(world, entry, at, rng) for at in _instants(entry, since, now, rng)]
        counts = [_count(entry, list(same)) for _, same in groupby(runs, lambda run: run.day)]
        write(world.table, [*runs, *counts, _after(entry, runs, now, rng)])
        made += len(runs)
    return Filled(guild, agents, routines, made, since)


def write(table, records):
    """Whatever is there, and as fast as the table takes them."""
    actions = [Action(record.key, ANY, record.to_item("filled-in-00")) for record in records]
    table.commit_each([actions[n : n + MOST_ACTIONS] for n in range(0, len(actions), MOST_ACTIONS)])


def _add_routine(api, agent, number):
    if number % 20 == 10:
        api.put(f"/api/agents/{agent['id']}/heartbeat", {"cron": f"{number % 59} * * * *"})
    else:
        api.routine(
            agent, description=f"Routine {number}", instruction=_INSTRUCTION, **_timing(number)
        )


def _timing(number):
    minute, hour, timezone = number % 59, number % 23, _ZONES[number // 10 % len(_ZONES)]
    if number % 250 == 0:
        return {"cron": "*/5 * * * *"}
    if number % 20 == 1:
        return {"window": {"timezone": timezone, "start": "09:00", "end": "17:00", "max_wakes": 4}}
    if number % 20 == 11:
        return {"event": {"type": f"ticket.{number}"}}
    if number % 10 in (2, 3):
        return {"every": 3 * 3600 + 60 * minute}
    if number % 10 == 4:
        rule = f"FREQ=DAILY;BYHOUR=6,10,14,18;BYMINUTE={minute}"
        return {"rrule": rule, "timezone": timezone}
    if number % 10 in (5, 6) or number % 20 == 7:
        return {"cron": f"{minute} */3 * * *", "timezone": timezone}
    return {"cron": f"{minute} {hour} * * *", "timezone": timezone}


def _instants(entry, since, until, rng):
    cadence = entry.definition.cadence
    table = timetable(cadence, entry.routine.plan.seed)
    if cadence.event:
        spans = [(since, until, _EVENTS_A_DAY * (until - since).days)]
    elif cadence.window:
        spans = [
            (max(opens, since), min(closes, until), cadence.window.max_wakes)
            for opens, closes in table.bands_between(since, until)
        ]
    else:
        return list(takewhile(lambda slot: slot <= until, table.slots_after(since)))
    drawn = (a + (b - a) * rng.random() for a, b, count in spans for _ in range(count))
    return sorted({at.replace(microsecond=0) for at in drawn if since < at < until})


def _run(world, entry, at, rng):
    routine, on_event = entry.routine, entry.definition.cadence.event is not None
    started_at, failed = at + timedelta(milliseconds=rng.randrange(400)), rng.random() < 0.03
    return Run(
        guild_id=routine.guild_id,
        id=timed_id("run", routine.guild_id, at) if on_event else slot_run_id(routine.id, at),
        agent_id=routine.agent_id,
        schedule_id=routine.id,
        definition_id=routine.definition_id,
        trigger=Trigger.EVENT if on_event else Trigger.SCHEDULE,
        status=Status.FAILED if failed else Status.SUCCEEDED,
        reason=Reason.AGENT_ERROR if failed else None,
        detail="It answered 500." if failed else None,
        scheduled_for=at,
        day=at.date(),
        attempt=1,
        started_at=started_at,
        finished_at=started_at + timedelta(seconds=rng.uniform(1, 20)),
        output=None if failed else "Nothing needs a person today.",
        usage=None if failed else Usage(input_tokens=rng.randrange(9000), output_tokens=200),
        cost_usd=None if failed else round(rng.uniform(0.001, 0.01), 6),
        expires_at=at + world.rt.settings.retention,
    )


def _count(entry, runs):
    cadence = entry.definition.cadence
    good = [run for run in runs if run.status is Status.SUCCEEDED]
    outcomes = {"succeeded": len(good), "failed": len(runs) - len(good)}
    late = [run.late_ms or 0 for run in runs]
    unforeseen = runs[:MOST_UNFORESEEN] if cadence.event or cadence.window else []
    return new_day(runs[0]).but(
        **outcomes,
        **{f"{'events' if cadence.event else 'slots'}_{name}": n for name, n in outcomes.items()},
        priced=len(good),
        cost_usd=round(sum(run.cost_usd for run in good), 8),
        metered=len(good),
        input_tokens=sum(run.usage.input_tokens for run in good),
        output_tokens=sum(run.usage.output_tokens for run in good),
        late_ms=sum(late),
        worst_late_ms=max(late),
        unforeseen=tuple(without_guild(run.id) for run in unforeseen),
        expires_at=runs[0].expires_at,
    )


def _after(entry, runs, now, rng):
    """The routine as these runs leave it."""
    routine, definition = entry
    routine = routine.but(plan=plan_from(definition.cadence, routine.plan, now=now, rng=rng))
    if not runs:
        return routine
    costs = [run.cost_usd for run in runs if run.cost_usd]
    return routine.but(
        wakes=len(runs),
        last_run_at=runs[-1].scheduled_for,
        last_run_id=runs[-1].id,
        last_status=runs[-1].status,
        last_reason=runs[-1].reason,
        recent="".join(OUTCOME_LETTERS[run.status] for run in runs[-12:]),
        priced=len(costs),
        mean_cost_usd=round(sum(costs) / max(1, len(costs)), 10),
    )
