"""What a guild's runs came to, by day, by agent and by routine."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import chain
from operator import attrgetter
from typing import TypeVar

from shared.engine.tallies import tallies_on
from shared.operations.access import visible_guild
from shared.operations.calendar.lives import read_history
from shared.operations.callers import Caller
from shared.operations.roster import Filters, Roster, read_roster
from shared.rules.days import Days, read_period
from shared.store.records.tallies import Tally
from shared.views.totals import DaySum, NamedSum, Sum, Totals, added_up

K = TypeVar("K")

_USUAL_DAYS = -30


def totals(
    caller: Caller,
    guild_id: str,
    start: str | None = None,
    end: str | None = None,
    *,
    agent_id: str | None = None,
    schedule_id: str | None = None,
) -> Totals:
    """Over whole days. A run counts on the day it was due, for the agent that it woke."""
    roster = read_roster(caller, guild_id)
    return totals_of(roster, start, end, agent_id=agent_id, schedule_id=schedule_id)


def totals_of(
    roster: Roster,
    start: str | None,
    end: str | None,
    *,
    agent_id: str | None = None,
    schedule_id: str | None = None,
) -> Totals:
    period = read_period(roster.days, start, end, now=roster.now, usual=_USUAL_DAYS)
    by_day = {
        day: [
            tally
            for tally in tallies
            if agent_id in (None, tally.agent_id) and schedule_id in (None, tally.schedule_id)
        ]
        for day, tallies in tallies_on(roster.rt, roster.guild, period.dates).items()
    }
    pairs = _grouped(chain.from_iterable(by_day.values()), attrgetter("agent_id", "schedule_id"))
    every = list(map(added_up, pairs.values()))
    lives = read_history(roster, Filters(), period.edges[0]).lives
    titles = {life.id: life.last.definition.title for life in lives}
    jobs = {life.last.agent_id for life in lives if life.last.definition.owner}
    jobs |= {agent.id for agent in roster.agents.values() if agent.job}
    names = {agent.id: agent.name for agent in roster.agents.values()}
    return Totals(
        timezone=roster.guild.timezone or "UTC",
        total=Sum.of(every),
        days=[DaySum.of(by_day[day], day=day) for day in period.dates],
        agents=_sums(every, lambda each: None if each.agent_id in jobs else each.agent_id, names),
        schedules=_sums(every, lambda each: each.schedule_id, titles),
    )


def total_today(caller: Caller, guild_id: str, agent_id: str | None = None) -> Sum:
    """It names nothing, and so reads no routine."""
    guild = visible_guild(caller, guild_id)
    today = Days(guild.timezone, guild.former_zones).day_of(caller.rt.clock.now())
    tallies = tallies_on(caller.rt, guild, [today])[today]
    return Sum.of([tally for tally in tallies if agent_id in (None, tally.agent_id)])


def _grouped(tallies: Iterable[Tally], whose: Callable[[Tally], K]) -> dict[K, list[Tally]]:
    groups: dict[K, list[Tally]] = defaultdict(list)
    for tally in tallies:
        groups[whose(tally)].append(tally)
    return groups


def _sums(
    tallies: Iterable[Tally], whose: Callable[[Tally], str | None], names: dict[str, str]
) -> list[NamedSum]:
    groups = _grouped(tallies, whose)
    sums = [NamedSum.of(group, id=key, name=names.get(key or "")) for key, group in groups.items()]
    return sorted(sums, key=lambda each: (-(each.cost_usd or 0), -each.runs, each.id or ""))
