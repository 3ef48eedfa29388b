"""Deleting what belongs to a deleted agent or guild. Either can stop anywhere and begin again."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

from shared.discovery import modules_in
from shared.engine.approvals import cancel_waiting_if_deleted
from shared.engine.closing import close, stopped
from shared.engine.edits import Edit
from shared.engine.notices import resolve_all_about
from shared.engine.revising import ACTIONS_A_REVISION, remove_routine
from shared.engine.scenes import load_scene
from shared.operations.access import entries_of
from shared.operations.damaged import remove_damaged
from shared.operations.follow_ups import keep_spend_of
from shared.rules.runs import Reason
from shared.runtime import Runtime, races
from shared.store.record import Record
from shared.store.records.agents import Agent, Waiter
from shared.store.records.chores import AgentPurge, GuildPurge
from shared.store.records.guilds import Guild
from shared.store.records.routines import Routine
from shared.store.records.runs import Run, RunList, RunPart
from shared.store.table import MOST_ACTIONS, Key, Range
from shared.store.transaction import Transaction

_RUNS_A_TURN = 2000


def purge_agent(rt: Runtime, marker: AgentPurge) -> None:
    while _remove_some_routines(rt, marker):
        pass
    _cancel_queued_runs(rt, marker)
    cancel_waiting_if_deleted(rt, marker.guild_id)
    resolve_all_about(rt, marker.guild_id, marker.id, rt.clock.now())
    keep_spend_of(rt, marker.guild_id, marker.id)
    for kind in record_kinds():
        if kind.goes_with_agent:
            records = rt.store.query(kind, marker.guild_id)
            _discard(rt, (record.key for record in records if _is_of(record, marker.id)))
    _discard(rt, [Agent.key_of(marker.guild_id, marker.id), marker.key])


def purge_guild(rt: Runtime, marker: GuildPurge) -> None:
    """A guild with many runs takes several turns, each one due at once after the last."""
    runs = rt.store.table.listed(RunList.GUILD, Range(marker.guild_id, limit=_RUNS_A_TURN))
    # The run itself goes last, since it is how the rest of its partition is found.
    parts = (item.key for run in runs for item in rt.store.items(Range(run.pk)) if item.key != run)
    _discard(rt, chain(parts, runs))
    if len(runs) == _RUNS_A_TURN:
        tx = Transaction()
        tx.overwrite(marker.but(due=rt.clock.now()))
        rt.commit(tx)
        return
    for kind in record_kinds():
        if kind not in (Guild, GuildPurge) and not issubclass(kind, RunPart):
            items = rt.store.items(Range(kind.partition(marker.guild_id)))
            _discard(rt, (item.key for item in items))
    _discard(rt, [Guild.key_of(marker.guild_id, marker.guild_id), marker.key])


def _remove_some_routines(rt: Runtime, marker: AgentPurge) -> bool:
    for _ in races():
        edit = Edit.begin(rt, marker.guild_id, marker.by)
        routines = [r for r in rt.store.query(Routine, marker.guild_id) if r.agent_id == marker.id]
        entries = {entry.routine.id: entry for entry in entries_of(rt.store, routines)}
        for routine in routines:
            if edit.tx.room <= ACTIONS_A_REVISION:
                break
            if entry := entries.get(routine.id):
                remove_routine(edit, entry)
            else:
                remove_damaged(edit, routine)
        if not edit.tx.actions or rt.commit(edit.tx):
            break
    return bool(edit.tx.actions)


def _cancel_queued_runs(rt: Runtime, marker: AgentPurge) -> None:
    for waiter in rt.store.query(Waiter, marker.guild_id, prefix=f"{marker.id}#"):
        for _ in races():
            run, tx = (
                waiter.run_id and rt.store.get(Run, marker.guild_id, waiter.run_id),
                Transaction(),
            )
            if not run or run.waiter_id != waiter.id:
                break
            close(tx, load_scene(rt, run), run, stopped(Reason.DELETED), rt.clock.now())
            if rt.commit(tx):
                break


def _is_of(record: Record, agent_id: str) -> bool:
    return record.id.startswith(agent_id) or getattr(record, "agent_id", None) == agent_id


def record_kinds() -> list[type[Record]]:
    kinds = {
        kind
        for module in modules_in("shared.store.records")
        for kind in vars(module).values()
        if isinstance(kind, type) and issubclass(kind, Record) and hasattr(kind, "kind")
    }
    return sorted(kinds, key=lambda kind: kind.__name__)


def _discard(rt: Runtime, keys: Iterable[Key]) -> None:
    remaining: Iterator[Key] = iter(keys)
    while batch := list(islice(remaining, MOST_ACTIONS)):
        tx = Transaction()
        for key in batch:
            tx.discard(key)
        rt.commit(tx)
