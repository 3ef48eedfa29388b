"""A job: a routine with no agent, which a host system registers with an endpoint of its own."""

import re
from collections.abc import Sequence
from typing import Annotated

from pydantic import AfterValidator, StrictBool

from shared.engine.edits import Edit
from shared.engine.revising import add_routine, remove_routine, revise_routine
from shared.operations.access import (
    entries_of,
    operated_guild,
    require_operator,
    visible_guild,
    visible_routine,
)
from shared.operations.agents import (
    AgentPatch,
    NewAgent,
    Rotation,
    add_agent,
    mark_deleted,
    replace_secret,
    revise_agent,
)
from shared.operations.allowances import require, require_acknowledged
from shared.operations.callers import Caller
from shared.operations.editing import change, create
from shared.operations.purging import purge_agent
from shared.operations.schedules import NewSchedule, SchedulePatch, define, patched
from shared.rules.errors import NotFound
from shared.rules.ids import guild_of, new_id
from shared.rules.jobs import BEHIND_A_JOB, source_name
from shared.rules.model import omitted, one_line
from shared.rules.options import Instruction
from shared.rules.planning import Position
from shared.rules.runners import Runner
from shared.store.records.agents import Agent
from shared.store.records.changes import Change
from shared.store.records.chores import AgentPurge
from shared.store.records.guilds import Guild
from shared.store.records.routines import Entry, Owner, Routine
from shared.views.agents import SecretView
from shared.views.jobs import Job, NewJobView
from shared.views.pages import PAGE, Page
from shared.views.schedules import schedule_fields


def _check_source(text: str) -> str:
    source = source_name(text)
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,39}", source):
        raise ValueError("Use up to 40 letters, digits and underscores, such as data_sync")
    if source in ("routine", "heartbeat", "trigger"):
        raise ValueError(f"{source} is one of Routines' own sources. Name your system's instead")
    return source


def _check_owner(owner: Owner) -> Owner:
    if owner.url and not re.fullmatch(r"https?://\S+", owner.url, re.IGNORECASE):
        raise ValueError("Its url is shown as a link. Give one that begins with https://")
    return owner


def _check_endpoint(runner: Runner) -> Runner:
    if runner.kind in ("model", "pull"):
        raise ValueError("A job calls an endpoint, such as a webhook. For this, connect an agent")
    return runner


Source = Annotated[str, AfterValidator(_check_source)]
LinkedOwner = Annotated[Owner, AfterValidator(_check_owner)]
Endpoint = Annotated[Runner, AfterValidator(_check_endpoint)]
PauseWarning = Annotated[str, one_line(1000)]


class NewJob(NewSchedule):
    instruction: Instruction = ""
    source: Source
    owner: LinkedOwner
    pause_warning: PauseWarning | None = None
    runner: Endpoint


class JobPatch(SchedulePatch):
    owner: LinkedOwner = omitted()
    pause_warning: PauseWarning | None = None
    runner: Endpoint = omitted()
    acknowledge: StrictBool = False
    """That its `pause_warning` has been read."""


class _OfJob(Edit):
    """Logs a change to the agent behind a job as a change to the job."""

    job_id: str

    @classmethod
    def within(cls, edit: Edit, job_id: str) -> Edit:
        inner = cls(edit.rt, edit.tx, edit.ledger, edit.actor, edit.now)
        inner.job_id = job_id
        return inner

    def append(self, change: Change) -> None:
        super().append(change.but(target_kind=Routine.kind, target_id=self.job_id))


def create_job(caller: Caller, guild_id: str, given: NewJob) -> NewJobView:
    def work(edit: Edit) -> NewJobView:
        guild = operated_guild(caller, guild_id)
        behind = NewAgent(name=given.owner.name, runner=given.runner)
        its_id = new_id(BEHIND_A_JOB, guild.id)
        agent, secret = add_agent(edit, caller, guild, behind, job=True, agent_id=its_id)
        definition = define(edit, caller, guild, agent, given.but(instruction=given.instruction))
        entry = add_routine(edit, agent.id, definition, paused=given.pause)
        return NewJobView.showing(_view(agent, entry), signing_secret=secret)

    return create(caller, guild_id, NewJobView, work)


def get_job(caller: Caller, job_id: str) -> Job:
    _, agent, entry = _visible_job(caller, job_id)
    return _view(agent, entry)


def list_jobs(
    caller: Caller,
    guild_id: str,
    source: str | None = None,
    cursor: str | None = None,
    limit: int = PAGE,
) -> Page[Job]:
    visible_guild(caller, guild_id)
    store = caller.rt.store
    entries: Sequence[Entry] = [
        entry
        for entry in entries_of(store, store.query(Routine, guild_id, after=cursor))
        if entry.definition.owner and (not source or source_name(source) == entry.definition.source)
    ]
    page = entries[:limit]
    agents = store.get_many(Agent, guild_id, (entry.routine.agent_id for entry in page))
    return Page[Job](
        items=[
            _view(agent, entry)
            for entry in page
            if (agent := agents.get(entry.routine.agent_id)) and not agent.deleted
        ],
        next_cursor=page[-1].routine.id if len(entries) > limit else None,
    )


def update_job(caller: Caller, job_id: str, patch: JobPatch) -> Job:
    def work(edit: Edit) -> Job:
        guild, agent, entry = _operated_job(caller, job_id)
        require("edit", caller, agent, entry)
        after = patched(edit, caller, guild, agent, entry, patch)
        until = after.definition.cadence.paused_until
        pauses = after.routine.paused or until not in (None, entry.definition.cadence.paused_until)
        if pauses and not entry.routine.paused:
            require_acknowledged(entry, patch.acknowledge)
        if "owner" in patch.model_fields_set and patch.owner.name != agent.name:
            agent = edit.tx.put(agent.but(name=patch.owner.name))
        if "runner" in patch.model_fields_set:
            behind = AgentPatch().but(runner=patch.runner)
            agent = revise_agent(_OfJob.within(edit, job_id), caller, guild, agent, behind)
        return _view(agent, revise_routine(edit, entry, after))

    return change(caller, guild_of(job_id), work)


def end_job(caller: Caller, job_id: str) -> Job:
    """For good. It stays listed, with its history, as ended and not as broken."""

    def work(edit: Edit) -> Job:
        _, agent, entry = _operated_job(caller, job_id)
        ended = entry.routine.but(paused="ended", ended=True, plan=Position(), defect=None)
        summary = f'Ended "{entry.definition.description}"'
        entry = revise_routine(edit, entry, entry._replace(routine=ended), summary=summary)
        return _view(agent, entry)

    return change(caller, guild_of(job_id), work)


def rotate_job_secret(caller: Caller, job_id: str, rotation: Rotation) -> SecretView:
    def work(edit: Edit) -> SecretView:
        return replace_secret(
            _OfJob.within(edit, job_id), _operated_job(caller, job_id)[1], rotation
        )

    return create(caller, guild_of(job_id), SecretView, work)


def delete_job(caller: Caller, job_id: str) -> None:
    def work(edit: Edit) -> AgentPurge:
        _, agent, entry = _operated_job(caller, job_id)
        remove_routine(edit, entry)
        return mark_deleted(edit, agent)

    purge_agent(caller.rt, change(caller, guild_of(job_id), work))


def editable_job_id(caller: Caller, job_id: str) -> str:
    """For an operation that takes any routine, and does not know that a job can be ended."""
    _, agent, entry = _visible_job(caller, job_id)
    require("edit", caller, agent, entry)
    return entry.routine.id


def _visible_job(caller: Caller, job_id: str) -> tuple[Guild, Agent, Entry]:
    guild, agent, entry = visible_routine(caller, job_id, noun="job")
    if not agent.job:
        raise NotFound("job")
    return guild, agent, entry


def _operated_job(caller: Caller, job_id: str) -> tuple[Guild, Agent, Entry]:
    guild, agent, entry = _visible_job(caller, job_id)
    require_operator(caller, agent.id)
    return guild, agent, entry


def _view(agent: Agent, entry: Entry) -> Job:
    definition = entry.definition
    more = {"owner": definition.owner, "pause_warning": definition.pause_warning}
    return Job(**schedule_fields(entry) | more, runner=agent.runner)
