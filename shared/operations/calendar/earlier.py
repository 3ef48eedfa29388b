"""Each routine's last slot run before a moment, found from keys alone."""

from collections.abc import Collection
from datetime import datetime

from shared.rules.ids import ending_of, first_id_at, slot_run_ending
from shared.runtime import Runtime
from shared.store.records.runs import Run, RunList
from shared.store.table import Key, Range

_FEW = 3
_MOST_PAGES = 10
_OWN_KEYS = 100
"""Runs by hand may lie between a routine's last slot run and the moment."""


def runs_just_before(
    rt: Runtime, guild_id: str, schedule_ids: Collection[str], moment: datetime
) -> dict[str, Run]:
    """After an outage that is every routine, so the guild's list is asked before their own."""
    bound = Run.key_of(guild_id, first_id_at("run", guild_id, moment)).pk
    found = _in_guild_list(rt, guild_id, schedule_ids, bound)
    for schedule_id in set(schedule_ids) - found.keys():
        within = Range(schedule_id, before=bound, descending=True, limit=_OWN_KEYS)
        keys = rt.store.table.listed(RunList.ROUTINE, within)
        ending = slot_run_ending(schedule_id)
        found[schedule_id] = next((key for key in keys if ending_of(key.pk) == ending), None)
    loaded = rt.store.load(filter(None, found.values()))
    return {name: run for name, key in found.items() if key and (run := loaded.at(Run, key))}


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
