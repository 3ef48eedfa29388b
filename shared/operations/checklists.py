"""The routines that a recipe made paused, until each is resumed or dismissed."""

from collections.abc import Callable, Sequence
from typing import Annotated

from pydantic import Field

from shared.engine.edits import Edit
from shared.engine.revising import revise_routine
from shared.operations.access import entries_of, require_operator, visible_guild
from shared.operations.bulk import change_each
from shared.operations.callers import Caller
from shared.rules.cadence import label_of
from shared.rules.model import Id, Model
from shared.rules.options import MOST_ROUTINES_A_GUILD
from shared.store.records.agents import Agent
from shared.store.records.routines import Routine
from shared.views.agents import AgentName
from shared.views.applying import Checklist, ChecklistItem


class Dismissal(Model):
    schedule_ids: Annotated[tuple[Id, ...], Field(max_length=MOST_ROUTINES_A_GUILD)] | None = None
    """Null is all that the caller may change."""


def get_checklist(caller: Caller, guild_id: str) -> Checklist:
    visible_guild(caller, guild_id)
    store = caller.rt.store
    entries = entries_of(store, _listed(caller, guild_id))
    agents = store.get_many(Agent, guild_id, (entry.routine.agent_id for entry in entries))
    items = [
        ChecklistItem(
            schedule_id=routine.id,
            agent=AgentName.showing(agent),
            name=definition.title,
            label=label_of(definition.cadence),
        )
        for routine, definition in entries
        if (agent := agents.get(routine.agent_id)) and not agent.deleted
    ]
    items.sort(key=lambda item: (item.agent.name, item.name))
    return Checklist(open=bool(items), items=items)


def dismiss(caller: Caller, guild_id: str, given: Dismissal) -> Checklist:
    """They stay paused, now by a person. An id that is not on the list is passed over."""
    visible_guild(caller, guild_id)
    require_operator(caller)
    routines = _listed(caller, guild_id)
    if given.schedule_ids is None:
        routines = [routine for routine in routines if caller.may_change(routine.agent_id)]
    else:
        routines = [routine for routine in routines if routine.id in given.schedule_ids]
    for routine in routines:
        require_operator(caller, routine.agent_id)
    change_each(caller, guild_id, [routine.id for routine in routines], _dismissing)
    return get_checklist(caller, guild_id)


def _dismissing(edit: Edit, schedule_ids: Sequence[str]) -> Callable[[str], None]:
    routines = edit.rt.store.get_many(Routine, edit.guild_id, schedule_ids).values()
    entries = {entry.routine.id: entry for entry in entries_of(edit.rt.store, list(routines))}

    def stage(schedule_id: str) -> None:
        if (entry := entries.get(schedule_id)) and entry.routine.paused == "recipe":
            after = entry._replace(routine=entry.routine.but(paused="person"))
            summary = f'Dismissed "{entry.definition.description}" from the checklist'
            revise_routine(edit, entry, after, summary=summary)

    return stage


def _listed(caller: Caller, guild_id: str) -> list[Routine]:
    return [each for each in caller.rt.store.query(Routine, guild_id) if each.paused == "recipe"]
