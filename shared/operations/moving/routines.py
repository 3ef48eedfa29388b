"""Importing a routine of any source. It arrives paused, and knows how far it had come."""

from typing import Any

from shared.engine.edits import Edit
from shared.engine.revising import add_routine
from shared.operations.agents import NewAgent
from shared.operations.callers import Caller
from shared.operations.heartbeats import heartbeat_id
from shared.operations.jobs import NewJob
from shared.operations.moving.agents import add_without_secrets, owner, present
from shared.operations.schedules import NewSchedule, define
from shared.rules.cadence import label_of, settle
from shared.rules.defects import defect_of
from shared.rules.errors import Invalid
from shared.rules.exports import Cursors, SavedRoutine
from shared.rules.ids import derived_id
from shared.rules.jobs import BEHIND_A_JOB
from shared.rules.planning import Position
from shared.store.records.agents import Agent
from shared.store.records.chats import Chat
from shared.store.records.declared import Declared
from shared.store.records.guilds import Guild
from shared.store.records.hooks import HookState
from shared.store.records.routines import Definition, PauseCause, Routine
from shared.views.moving import Arrival, Secret

_CLOCKED = ("routine", "trigger", "heartbeat")


def stage_routine(edit: Edit, caller: Caller, guild: Guild, saved: SavedRoutine) -> Arrival:
    """One that is already here gains only the cursors, and only if it has never run."""
    agent = None if saved.job else owner(edit, saved.agent_id)
    its_id = heartbeat_id(agent.id) if agent and saved.source == "heartbeat" else saved.id
    declared = _declared(edit, agent, saved)
    name = saved.name or saved.description
    arrival = Arrival(section="routines", name=name, outcome="existing")
    if known := present(edit, Routine, (declared and declared.schedule_id) or its_id):
        if not known.last_run_at and saved.cursors.last_run_at:
            _put_with_cursors(edit, known, saved.cursors)
            edit.log(known, "updated", f'Imported the cursors of "{name}"')
        return arrival.but(id=known.id, detail=_difference(edit, known, saved))

    given, secrets = _given(saved), tuple[Secret, ...]()
    if isinstance(given, NewJob):
        behind = NewAgent(name=given.owner.name, runner=given.runner)
        behind_id = derived_id(BEHIND_A_JOB, guild.id, its_id, edit.now.isoformat())
        agent, secrets = add_without_secrets(edit, caller, guild, behind_id, behind, job=True)
    agent = agent or owner(edit, saved.agent_id)
    definition = _defined(edit, caller, guild, agent, saved, given)
    cause: PauseCause = "person" if saved.paused else "import"
    routine = add_routine(edit, agent.id, definition, paused=cause, schedule_id=its_id).routine
    if saved.ended:
        routine = routine.but(
            paused="ended" if saved.job else None,
            ended=True,
            plan=Position(),
            defect=None,
            expires_at=saved.expires_at,
        )
    _put_with_cursors(edit, routine, saved.cursors)
    if declared:
        # With no prints, the next apply takes it over if the file agrees, and shows drift if not.
        edit.tx.put(declared.but(schedule_id=its_id, said={}, made={}, ends=False, removed=False))
    defect = None if saved.ended else defect_of(definition.cadence, now=edit.now)
    return arrival.but(
        outcome="created",
        id=its_id,
        label=label_of(definition.cadence),
        detail=defect and f"It will never run as it is. {defect.detail}",
        secrets=secrets,
    )


def _difference(edit: Edit, known: Routine, saved: SavedRoutine) -> str | None:
    if not (here := present(edit, Definition, known.definition_id)):
        return None
    cadence = settle(saved, now=edit.now, local_zone=None, allow_never=True)
    if label_of(here.cadence) != label_of(cadence):
        other = f"another timing: {label_of(here.cadence)}"
    elif here.instruction != saved.instruction.strip():
        other = "another instruction"
    else:
        return None
    return f"It is already here, with {other}. Edit it, or delete it and import again."


def _given(saved: SavedRoutine) -> NewSchedule:
    """Checked as if it were being made by hand, but for what it may name that is not here yet."""
    fields: dict[str, Any] = saved.fields_of(NewSchedule) | {"allow_never": True, "deliver_to": ()}
    instruction = {"instruction": fields.pop("instruction")}
    if saved.job:
        job = saved.job | {"source": saved.source} | (instruction if saved.instruction else {})
        checked = NewJob.parse(job | {"description": saved.description})
        return checked.but(**fields, instruction=checked.instruction)
    if saved.source not in _CLOCKED:
        raise Invalid("job: A routine of this source is a job. Give its owner and its runner.")
    if saved.source != "heartbeat":
        checked_text = NewSchedule.parse(instruction | {"description": saved.description})
        instruction = {"instruction": checked_text.instruction}
    return NewSchedule.model_construct(**fields | instruction)


def _defined(
    edit: Edit, caller: Caller, guild: Guild, agent: Agent, saved: SavedRoutine, given: NewSchedule
) -> Definition:
    later: dict[str, object] = {"deliver_to": saved.deliver_to}
    if saved.chat_id and not saved.job and not present(edit, Chat, saved.chat_id):
        later |= {"post": "same", "chat_id": saved.chat_id}
        given = given.but(post=None, chat_id=None)
    definition = define(
        edit,
        caller,
        guild,
        agent,
        given,
        # A timing with no zone was in UTC, and must not take the zone of its new home.
        cadence=settle(given, now=edit.now, local_zone=None, allow_never=True),
        source=given.source if isinstance(given, NewJob) else saved.source,
        on_behalf_of=saved.on_behalf_of,
        made_through=saved.made_through,
    ).but(**later)
    if saved.allowed_tools is None:
        return definition
    allowed = tuple(name for name in definition.allowed_tools if name in saved.allowed_tools)
    asking = {*definition.approval_tools, *saved.approval_tools}
    approval = tuple(name for name in allowed if name in asking)
    return definition.but(allowed_tools=allowed, approval_tools=approval)


def _declared(edit: Edit, agent: Agent | None, saved: SavedRoutine) -> Declared | None:
    """Apply's claim on it, without which the next apply would make a twin."""
    if not agent or not saved.automation:
        return None
    its_id = Declared.id_for(agent.id, saved.automation)
    blank = Declared(guild_id=agent.guild_id, id=its_id, name=saved.automation)
    return present(edit, Declared, its_id) or blank


def _put_with_cursors(edit: Edit, routine: Routine, cursors: Cursors) -> None:
    """A cursor ahead of this clock would put off the first run, so none is."""
    run, success = (
        each and min(each, edit.now) for each in (cursors.last_run_at, cursors.last_success_at)
    )
    plan = routine.plan.but(runs=cursors.runs)
    edit.tx.put(routine.but(last_run_at=run, last_success_at=success, plan=plan))
    if cursors.hook_state is not None:
        state = HookState(
            guild_id=routine.guild_id, id=routine.id, value=cursors.hook_state, as_of=edit.now
        )
        edit.tx.overwrite(state)
