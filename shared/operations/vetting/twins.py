"""A routine made by a tool call records who asked, and is never one that they already have."""

from datetime import datetime, timedelta
from typing import NamedTuple

from shared.operations.schedules import entries_in
from shared.operations.vetting import Saving
from shared.rules.errors import Conflict
from shared.store.records.routines import Definition, Entry

_A_REPEAT = timedelta(minutes=2)
_ROUNDING = timedelta(seconds=1)
_INSTANTS = ("at", "starts_at", "ends_at")
_WHOSE = ("made_by", "on_behalf_of", "post", "chat_id", "reply_to")


class Twin(Conflict):
    code = "already-exists"

    def __init__(self, entry: Entry) -> None:
        super().__init__(f"This routine already exists, as {entry.routine.id}. Use that one.")
        self.entry = entry


class Drafted(NamedTuple):
    definition: Definition
    at: datetime


def vet_routine(saving: Saving[Definition]) -> Definition:
    actor, definition = saving.caller.actor, saving.after
    if saving.before or not saving.agent or not actor.tool_call_id:
        return definition
    if actor.kind == "agent":
        definition = definition.but(made_through=actor.agent_id, on_behalf_of=actor.on_behalf_of)
    new = Drafted(definition, saving.edit.now)
    for entry in entries_in(saving.edit.rt.store, saving.guild.id, saving.agent.id):
        old = Drafted(entry.definition, entry.routine.created_at)
        if not entry.routine.ended and same_routine(old, new):
            raise Twin(entry)
    return definition


def same_routine(old: Drafted, new: Drafted) -> bool:
    """The same work, time, person and place. What it is called does not count."""
    first, second = old.definition, new.definition
    return (
        all(getattr(first, name) == getattr(second, name) for name in _WHOSE)
        and first.instruction.casefold().split() == second.instruction.casefold().split()
        and _same_timing(old, new)
    )


def _same_timing(old: Drafted, new: Drafted) -> bool:
    """Said twice, "in an hour" and "every 90 minutes" each count from two different moments."""
    first, second = (
        each.definition.cadence.model_dump(exclude={"anchor", "skip_through"})
        for each in (old, new)
    )
    later = new.at - old.at
    return all(
        first[name] == second[name]
        or (
            name in _INSTANTS and later <= _A_REPEAT and _apart_by(later, first[name], second[name])
        )
        for name in first
    )


def _apart_by(span: timedelta, first: str | None, second: str | None) -> bool:
    if not first or not second:
        return False
    return abs(datetime.fromisoformat(second) - datetime.fromisoformat(first) - span) <= _ROUNDING
