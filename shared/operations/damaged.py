"""Deleting a routine whose stored record, or whose definition, is lost or cannot be read."""

from pydantic import ValidationError

from shared.engine.edits import Edit
from shared.engine.repair_notices import note_deletion
from shared.operations.access import entries_of, operated_guild, require_operator, visible_guild
from shared.operations.callers import Caller
from shared.rules.ids import guild_of
from shared.store.records.hooks import HookState
from shared.store.records.routines import Routine


def remove_if_damaged(edit: Edit, caller: Caller, agent_id: str, schedule_id: str) -> bool:
    """False if the routine is sound, or is none of the caller's business."""
    guild_id, store = edit.guild_id, edit.rt.store
    if caller.guild_id not in (None, guild_id) or guild_of(schedule_id) != guild_id:
        return False
    try:
        routine = store.get(Routine, guild_id, schedule_id)
    except ValidationError:
        # Nothing says whose it was.
        operated_guild(caller, guild_id)
        routine = Routine(
            guild_id=guild_id,
            id=schedule_id,
            agent_id=agent_id,
            definition_id="lost",
            created_at=edit.now,
        )
    if not routine or routine.agent_id != agent_id or entries_of(store, [routine]):
        return False
    visible_guild(caller, guild_id)
    require_operator(caller, agent_id)
    remove_damaged(edit, routine)
    return True


def remove_damaged(edit: Edit, routine: Routine) -> None:
    edit.tx.discard(routine.key)
    edit.tx.discard(HookState.key_of(edit.guild_id, routine.id))
    note_deletion(edit.tx, routine, edit.now)
    edit.log(routine, "deleted", "Deleted a damaged routine")
