"""A routine made by a tool call records who asked, and is never one that they already have."""

from datetime import datetime, timedelta
from typing import NamedTuple

from shared.operations.schedules import entries_in
from shared.operations.vetting import Saving
from shared.rules.cadence import label_of
from shared.rules.errors import Conflict
from shared.store.records.chats import Asking
from shared.store.records.routines import Definition, Entry
from shared.store.records.runs import Run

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
    if actor.kind == "agent" and actor.run_id:
        _refuse_if_another_made_it(saving, actor.run_id, new)
    return definition


def _refuse_if_another_made_it(saving: Saving[Definition], run_id: str, new: Drafted) -> None:
    """A group's message that names nobody goes to every agent, and asks for one routine in all.

    Each agent words the instruction in its own way, so only the timing is compared.
    """
    store, guild_id = saving.edit.rt.store, saving.guild.id
    asking = store.get(Asking, guild_id, run_id)
    if not asking or not asking.others or not (run := store.get(Run, guild_id, run_id)):
        return
    for routine, definition in entries_in(store, guild_id):
        old = Drafted(definition, routine.created_at)
        if (
            definition.made_through in asking.others
            and definition.made_by == new.definition.made_by
            and definition.chat_id in (run.chat_id, None)
            and old.at >= run.scheduled_for
            and (_same_timing(old, new, timedelta.max) or _clock_words(old) == _clock_words(new))
        ):
            raise Conflict(
                f'Another agent has set this up already, as "{definition.title}" [{routine.id}]. '
                "Answer [SILENT]. If each agent is to have its own, say to name each with an @.",
                code=Twin.code,
            )


def _clock_words(draft: Drafted) -> str:
    """Without the zone, which one agent may give and another forget."""
    return label_of(draft.definition.cadence.but(timezone=None))


def same_routine(old: Drafted, new: Drafted) -> bool:
    """The same work, time, person and place. What it is called does not count."""
    first, second = old.definition, new.definition
    return (
        all(getattr(first, name) == getattr(second, name) for name in _WHOSE)
        and first.instruction.casefold().split() == second.instruction.casefold().split()
        and _same_timing(old, new)
    )


def _same_timing(old: Drafted, new: Drafted, within: timedelta = _A_REPEAT) -> bool:
    """Said twice, "in an hour" and "every 90 minutes" each count from two different moments."""
    first, second = (
        each.definition.cadence.model_dump(exclude={"anchor", "skip_through"})
        for each in (old, new)
    )
    later = new.at - old.at
    return all(
        first[name] == second[name]
        or (name in _INSTANTS and later <= within and _apart_by(later, first[name], second[name]))
        for name in first
    )


def _apart_by(span: timedelta, first: str | None, second: str | None) -> bool:
    if not first or not second:
        return False
    return abs(datetime.fromisoformat(second) - datetime.fromisoformat(first) - span) <= _ROUNDING
