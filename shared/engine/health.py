"""Each routine's verdict: worked out when it is saved, when what it needs changes, and daily."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from shared.discovery import modules_in
from shared.engine.chores import CHORE_LEASE
from shared.engine.edits import Edit
from shared.engine.needs import as_left, first_unmet, keys_of, needs_of
from shared.rules.cadence import Cadence
from shared.rules.defects import NO_AGENT, OWNER_ARCHIVED, Defect, defect_of, unreadable_in
from shared.rules.planning import Position, plan_from
from shared.runtime import Runtime, races
from shared.store.records.agents import Agent
from shared.store.records.guilds import Guild
from shared.store.records.routines import Definition, Entry, Routine
from shared.store.records.sweeps import Sweep
from shared.store.store import Store
from shared.store.transaction import Transaction
from shared.telemetry import logger

SWEEP_EVERY = timedelta(hours=23)
"""So that a slow pass still makes it once in 24 hours."""


def shown_defect(routine: Routine) -> Defect | None:
    """A pause is a choice, and an end is no fault."""
    return None if routine.paused or routine.ended else routine.defect


def shown_lack(routine: Routine) -> str | None:
    return None if routine.ended else routine.lack


def with_plan(routine: Routine, cadence: Cadence, plan: Position, now: datetime) -> Routine:
    """The routine on a plan made by an edit. If there is no slot in it, the routine says why."""
    idle = plan.next_run_at is None and not cadence.event
    defect = defect_of(cadence, now=now, runs=plan.runs) if idle else None
    kept = routine.defect if routine.defect and routine.defect.of_owner else defect
    return routine.but(plan=plan, ended=idle and not defect, defect=kept)


def examined(edit: Edit, entry: Entry) -> Routine:
    """The routine with the verdict on its agent and its needs, as the edit leaves them."""
    guild_id = edit.guild_id
    guild_key = Guild.key_of(guild_id, guild_id)
    agent_key = Agent.key_of(guild_id, entry.routine.agent_id)
    loaded = edit.load({guild_key, agent_key} - edit.tx.records.keys())
    guild = as_left(Guild, guild_key, loaded, edit.tx)
    agent = as_left(Agent, agent_key, loaded, edit.tx)
    if not guild or not agent:
        return entry.routine
    return _judged(edit.rt, guild, {agent.id: agent}, [entry], edit.now, edit)[0]


def tell_of_change(
    tx: Transaction, rt: Runtime, before: Routine | None, entry: Entry, now: datetime
) -> None:
    was = (shown_defect(before), shown_lack(before)) if before else (None, None)
    if was != (shown_defect(entry.routine), shown_lack(entry.routine)):
        for listener in modules_in("shared.engine.verdicts"):
            listener.health_changed(tx, rt, before, entry.routine, entry.definition, now)


def sweep_of(store: Store, guild_id: str) -> Sweep | None:
    return store.get(Sweep, guild_id, guild_id)


def start_sweeps(edit: Edit) -> None:
    guild_id, due = edit.guild_id, edit.now + SWEEP_EVERY
    edit.tx.overwrite(Sweep(guild_id=guild_id, id=guild_id, due=due, checked_at=edit.now))


def recheck(edit: Edit) -> None:
    """Sweep the guild as soon as the edit is committed. If that is cut short, it falls due."""
    rt, guild_id = edit.rt, edit.guild_id
    if Sweep.key_of(guild_id, guild_id) in edit.tx.records:
        return
    last = sweep_of(rt.store, guild_id)
    due, checked_at = edit.now + CHORE_LEASE, last and last.checked_at
    edit.tx.overwrite(Sweep(guild_id=guild_id, id=guild_id, due=due, checked_at=checked_at))

    def sweep_now() -> None:
        try:
            sweep(rt, guild_id)
        except Exception:  # The edit is made, and must not be answered as a failure.
            logger.exception("sweep_left_for_later", guild_id=guild_id)

    edit.tx.reports.append(sweep_now)


def sweep(rt: Runtime, guild_id: str) -> None:
    """Bring every verdict up to date. A recheck meanwhile moves the marker, and starts it over."""
    for _ in races():
        marker, now, tx = sweep_of(rt.store, guild_id), rt.clock.now(), Transaction()
        guild = rt.store.get(Guild, guild_id, guild_id)
        if not marker:
            return
        if not guild or guild.deleted:
            tx.delete(marker)
        elif all(rt.commit_each(_corrections(rt, guild, now))):
            tx.put(marker.but(due=now + SWEEP_EVERY, checked_at=now))
        if tx.actions and rt.commit(tx):
            return


def _corrections(rt: Runtime, guild: Guild, now: datetime) -> list[Transaction]:
    routines = [each for each in rt.store.query(Routine, guild.id) if not each.ended]
    definitions = rt.store.get_many(Definition, guild.id, {r.definition_id for r in routines})
    agents = rt.store.get_many(Agent, guild.id, {routine.agent_id for routine in routines})
    entries = [
        Entry(routine, definition)
        for routine in routines
        if (definition := definitions.get(routine.definition_id))
    ]
    transactions = []
    for entry, judged in zip(entries, _judged(rt, guild, agents, entries, now), strict=True):
        if (routine := _timing_checked(rt, judged, entry.definition.cadence, now)) != entry.routine:
            transactions.append(tx := Transaction())
            tell_of_change(tx, rt, entry.routine, Entry(tx.put(routine), entry.definition), now)
    return transactions


def _timing_checked(rt: Runtime, routine: Routine, cadence: Cadence, now: datetime) -> Routine:
    """An upgrade, or new zone data, can change what a stored timing means."""
    if routine.paused or cadence.event or (routine.plan.next_run_at and not unreadable_in(cadence)):
        return routine
    plan = plan_from(cadence, routine.plan, now=now, rng=rt.rng)
    return with_plan(routine, cadence, plan, now).but(waiter_id=None, held=False)


def _judged(
    rt: Runtime,
    guild: Guild,
    agents: dict[str, Agent],
    entries: Sequence[Entry],
    now: datetime,
    edit: Edit | None = None,
) -> list[Routine]:
    owners = [agents.get(routine.agent_id) for routine, _ in entries]
    needs = [
        needs_of(rt.settings, guild, agent, entry.definition) if agent else []
        for agent, entry in zip(owners, entries, strict=True)
    ]
    keys = (key for some in needs for key in keys_of(some, guild.id))
    loaded, tx = (edit.load(keys), edit.tx) if edit else (rt.store.load(keys), None)
    return [
        entry.routine.but(
            defect=_defect(entry, agent, now), lack=first_unmet(some, guild.id, loaded, now, tx)
        )
        for entry, agent, some in zip(entries, owners, needs, strict=True)
    ]


def _defect(entry: Entry, agent: Agent | None, now: datetime) -> Defect | None:
    routine, cadence = entry.routine, entry.definition.cadence
    if not agent:
        return NO_AGENT
    if agent.archived:
        return OWNER_ARCHIVED
    if not routine.defect or not routine.defect.of_owner:
        return routine.defect
    idle = not routine.plan.next_run_at and not routine.ended
    return defect_of(cadence, now=now, runs=routine.plan.runs) if idle else None
