"""Listing the routines of people who have left, and taking one over."""

from shared.engine.edits import Edit
from shared.engine.leavers import all_taken_over, routines_made_by
from shared.engine.revising import revise_routine
from shared.operations.access import operated_routine, visible_guild
from shared.operations.callers import Caller
from shared.operations.editing import change
from shared.rules.cadence import label_of
from shared.rules.errors import Conflict
from shared.rules.ids import guild_of
from shared.store.records.guilds import Person
from shared.views.invitations import LeftBehind
from shared.views.schedules import Schedule, schedule_view


def list_left_behind(caller: Caller, guild_id: str) -> list[LeftBehind]:
    visible_guild(caller, guild_id)
    store = caller.rt.store
    gone = {each.id: each.name for each in store.query(Person, guild_id) if each.left_at}
    found = [
        LeftBehind(
            schedule_id=routine.id,
            agent_id=routine.agent_id,
            name=definition.title,
            label=label_of(definition.cadence),
            paused=routine.paused is not None,
            person_id=definition.made_by,
            maker=gone[definition.made_by],
        )
        for routine, definition in (routines_made_by(store, guild_id, set(gone)) if gone else ())
        if definition.made_by
    ]
    return sorted(found, key=lambda each: (each.maker, each.name))


def take_over(caller: Caller, schedule_id: str) -> Schedule:
    """From now on it runs for the caller. Its plan and its permissions stay as they are."""

    def work(edit: Edit) -> Schedule:
        guild, _, entry = operated_routine(caller, schedule_id)
        old, store = entry.definition, edit.rt.store
        maker = store.get(Person, guild.id, old.made_by) if old.made_by else None
        if not maker or not maker.left_at:
            detail = "This routine's maker has not left, so there is nothing to take over."
            raise Conflict(detail, code="maker-present")
        if len(routines_made_by(store, guild.id, {maker.id})) <= 1:
            all_taken_over(edit, maker.id)
        after = entry._replace(definition=old.but(made_by=caller.actor.person_id))
        summary = f'Took over "{old.description}" from "{maker.name}"'
        return schedule_view(revise_routine(edit, entry, after, summary=summary))

    return change(caller, guild_of(schedule_id), work)
