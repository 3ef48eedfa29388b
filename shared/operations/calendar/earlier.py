"""Each routine's last slot run before a moment, found without a query for each."""

from collections import deque
from collections.abc import Collection
from datetime import datetime, timedelta

from shared.operations.calendar.lives import Life
from shared.operations.roster import Roster
from shared.rules.ids import ending_of, first_id_at, slot_run_ending, slot_run_id
from shared.runtime import Runtime
from shared.store.records.runs import Run, RunList
from shared.store.table import Key, Range

MOST_LOOKUPS = 10
"""How many routines' own lists of runs a calendar asks, for each of its two reasons to."""
_FEW = 3
_LAST_SLOTS = 4
"""Back-off takes at least one slot in four."""
_MOST_PAGES = 10
_OWN_KEYS = 100
"""Runs by hand may lie between a routine's last slot run and the moment."""


def runs_just_before(roster: Roster, lives: Collection[Life], moment: datetime) -> dict[str, Run]:
    """After an outage that is every routine, so their own lists are asked last, and only a few."""
    rt, guild_id = roster.rt, roster.guild.id
    bound = Run.key_of(guild_id, first_id_at("run", guild_id, moment)).pk
    found = _in_guild_list(rt, guild_id, [life.id for life in lives], bound)
    if len(lives) - len(found) > MOST_LOOKUPS:
        found |= _of_last_slots(roster, [life for life in lives if life.id not in found], moment)
    for schedule_id in [life.id for life in lives if life.id not in found][:MOST_LOOKUPS]:
        within = Range(schedule_id, before=bound, descending=True, limit=_OWN_KEYS)
        keys = rt.store.table.listed(RunList.ROUTINE, within)
        ending = slot_run_ending(schedule_id)
        found[schedule_id] = next((key for key in keys if ending_of(key.pk) == ending), None)
    loaded = rt.store.load(filter(None, found.values()))
    return {name: run for name, key in found.items() if key and (run := loaded.at(Run, key))}


def _of_last_slots(roster: Roster, lives: list[Life], moment: datetime) -> dict[str, Key | None]:
    """A rare routine's run lies far back in the guild's list, but its id follows from its slot."""
    slots = ((life, slot) for life in lives for slot in _last_slots(roster, life, moment))
    ids = (slot_run_id(life.id, slot) for life, slot in slots)
    runs = roster.rt.store.get_many(Run, roster.guild.id, ids)
    return {run.schedule_id or "": run.key for _, run in sorted(runs.items())}


def _last_slots(roster: Roster, life: Life, moment: datetime) -> Collection[datetime]:
    stretch, span = life.stretch_at(moment), timedelta(hours=1)
    first = max(stretch.slots_from, roster.kept_since)
    while True:
        since = max(first, moment - span)
        slots = deque(stretch.timetable.slots_between(since, moment), _LAST_SLOTS)
        if len(slots) == _LAST_SLOTS or since == first:
            return slots
        span *= 8


def _in_guild_list(
    rt: Runtime, guild_id: str, schedule_ids: Collection[str], bound: str
) -> dict[str, Key | None]:
    wanted = {slot_run_ending(name): name for name in schedule_ids}
    found: dict[str, Key | None] = {}
    for _ in range(_MOST_PAGES):
        if len(wanted) <= _FEW:
            break
        within = Range(guild_id, before=bound, descending=True)
        keys = rt.store.table.listed(RunList.GUILD, within)
        for key in keys:
            if name := wanted.pop(ending_of(key.pk), None):
                found[name] = key
        if len(keys) < within.limit:
            return found | dict.fromkeys(wanted.values())
        bound = keys[-1].pk
    return found
