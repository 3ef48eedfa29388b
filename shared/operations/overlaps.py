"""Warnings that a heartbeat and a routine do one job. They never block anything."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta

from shared.engine.edits import Edit
from shared.operations.access import operated_routine, visible_agent
from shared.operations.callers import Caller
from shared.operations.editing import change
from shared.operations.schedules import entries_in
from shared.rules.english import counted
from shared.rules.errors import NotFound
from shared.rules.ids import guild_of
from shared.rules.model import digest
from shared.rules.overlaps import LEAST_COINCIDENCES, LEAST_LIKENESS, likeness, minutes_ahead
from shared.rules.pace import fires_a_day
from shared.rules.planning import runs_left
from shared.rules.timetable import timetable
from shared.runtime import Runtime
from shared.store.records.agents import Agent
from shared.store.records.controls import Dismissal
from shared.store.records.routines import Entry
from shared.views.heartbeats import Duty, Overlap

_TIGHT_MINUTES = 15
_DISMISSED_FOR = timedelta(days=30)


def list_overlaps(caller: Caller, agent_id: str) -> list[Overlap]:
    guild, agent = visible_agent(caller, agent_id)
    entries = entries_in(caller.rt.store, guild.id, agent.id)
    return overlaps_among(caller.rt, guild.id, entries, {agent.id: agent})


def overlaps_among(
    rt: Runtime, guild_id: str, entries: Sequence[Entry], agents: Mapping[str, Agent]
) -> list[Overlap]:
    """Those that stand between these routines and these heartbeats. At most one read."""
    found = list(_overlaps(entries, agents, rt.clock.now()))
    dismissals = rt.store.query(Dismissal, guild_id) if found else []
    dismissed = {(each.id, each.fingerprint) for each in dismissals}
    return [
        overlap
        for overlap, fingerprint in found
        if (Dismissal.id_for(overlap.agent_id, overlap.schedule_id), fingerprint) not in dismissed
    ]


def dismiss_overlap(caller: Caller, agent_id: str, schedule_id: str) -> None:
    """For 30 days, or until the routine, the heartbeat or the agent's prompt is edited."""

    def work(edit: Edit) -> None:
        guild, agent, entry = operated_routine(caller, schedule_id, agent_id)
        entries = entries_in(edit.rt.store, guild.id, agent.id)
        found = {
            overlap.schedule_id: fingerprint
            for overlap, fingerprint in _overlaps(entries, {agent.id: agent}, edit.now)
        }
        if schedule_id not in found:
            raise NotFound("overlap", "This routine does not overlap its agent's heartbeat.")
        edit.tx.overwrite(
            Dismissal(
                guild_id=guild.id,
                id=Dismissal.id_for(agent.id, schedule_id),
                fingerprint=found[schedule_id],
                expires_at=edit.now + _DISMISSED_FOR,
            )
        )
        summary = f'Dismissed the overlap of "{entry.definition.description}" with the heartbeat'
        edit.log(entry.routine, "dismissed", summary)

    change(caller, guild_of(agent_id), work)


def crowding(heartbeat: Entry, entries: Sequence[Entry], now: datetime) -> str | None:
    """The warning for a tight heartbeat on an agent that has routines too."""
    others = sum(_fires(each) and each.routine.id != heartbeat.routine.id for each in entries)
    cadence = heartbeat.definition.cadence
    if not others or not _fires(heartbeat) or not _tight(heartbeat, now):
        return None
    return (
        f"This heartbeat wakes the agent {fires_a_day(cadence):g} times a day, beside its "
        f"{counted(others, 'routine')}. Every 30 minutes is enough for most."
    )


def _tight(heartbeat: Entry, now: datetime) -> bool:
    if window := heartbeat.definition.cadence.window:
        return window.span / window.max_wakes < timedelta(minutes=_TIGHT_MINUTES)
    minutes = _minutes(heartbeat, now)
    return any(minutes & minutes >> gap for gap in range(1, _TIGHT_MINUTES))


def _overlaps(
    entries: Sequence[Entry], agents: Mapping[str, Agent], now: datetime
) -> Iterator[tuple[Overlap, str]]:
    """Each with the fingerprint of its two sides."""
    live = list(filter(_fires, entries))
    beats = {e.routine.agent_id: e for e in live if e.definition.source == "heartbeat"}
    for entry in live:
        heartbeat, agent = beats.get(entry.routine.agent_id), agents.get(entry.routine.agent_id)
        if not heartbeat or heartbeat is entry or not agent or agent.archived:
            continue
        if overlap := _overlap(heartbeat, entry, agent, now):
            sides = f"{heartbeat.definition.id} {entry.definition.id} {agent.system_prompt}"
            yield overlap, digest(sides)[:20]


def _overlap(heartbeat: Entry, entry: Entry, agent: Agent, now: datetime) -> Overlap | None:
    together = (_minutes(heartbeat, now) & _minutes(entry, now)).bit_count()
    alike = likeness(entry.definition.instruction, agent.system_prompt or "")
    coincidences = together if together >= LEAST_COINCIDENCES else None
    duty = None
    evidence = []
    if coincidences:
        evidence.append(f"They fire in the same minute {together} times in the next 7 days.")
    if alike.score >= LEAST_LIKENESS:
        duty = Duty(score=round(alike.score, 2), terms=alike.terms)
        evidence.append(f"Its instruction and the agent's share {alike.score:.0%} of their terms.")
    if not evidence:
        return None
    return Overlap(
        heartbeat_id=heartbeat.routine.id,
        schedule_id=entry.routine.id,
        agent_id=agent.id,
        name=entry.definition.title,
        coincidences=coincidences,
        duty=duty,
        detail=" ".join(
            [f'"{entry.definition.title}" overlaps the heartbeat of "{agent.name}".', *evidence]
        ),
    )


def _fires(entry: Entry) -> bool:
    return not (entry.routine.paused or entry.routine.ended or entry.routine.defect)


def _minutes(entry: Entry, now: datetime) -> int:
    routine, cadence = entry.routine, entry.definition.cadence
    if cadence.event:
        return 0
    return minutes_ahead(timetable(cadence, routine.id), runs_left(cadence, routine.plan), now)
