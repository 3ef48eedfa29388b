"""Runs that a person asks for, and cancelling any run."""

from datetime import timedelta
from itertools import islice
from math import ceil
from typing import Annotated

from shared.engine.admission import barred, enqueue
from shared.engine.closing import Result, close
from shared.engine.edits import Edit
from shared.engine.scenes import Scene, load_scene
from shared.engine.snapshot import new_run
from shared.operations.access import operated_agent, operated_routine, require_operator, visible_run
from shared.operations.allowances import refusal_of
from shared.operations.callers import Caller
from shared.operations.editing import change, create
from shared.operations.runs import runs_before
from shared.rules.errors import Conflict, Forbidden, TooMany
from shared.rules.ids import guild_of, timed_id
from shared.rules.model import Model, trimmed
from shared.rules.runs import Reason, Status, Trigger
from shared.store.records.agents import Lock
from shared.store.records.controls import ManualRuns
from shared.store.records.routines import Routine
from shared.store.records.runs import Run, RunInput
from shared.views.runs import RunView, run_view

MOST_A_MINUTE = 10
_MINUTE = timedelta(minutes=1)
_LATEST_RUNS = 20


class Trial(Model):
    message: Annotated[str, trimmed(8000)] = (
        "This is a test wake-up from Routines. Answer in one line, and do nothing else."
    )


class _Asked(Model):
    run_id: str


def run_now(caller: Caller, agent_id: str | None, schedule_id: str) -> RunView:
    """One extra run, as soon as the agent is free. The plan and any pause stay as they are."""

    def work(edit: Edit) -> _Asked:
        _, agent, entry = operated_routine(caller, schedule_id, agent_id)
        if refusal := refusal_of("run_now", caller, agent, entry):
            if refusal.code == "already-running" and not refusal.facts["run_id"]:
                refusal.facts["run_id"] = _queued_run_id(edit, entry.routine)
            raise refusal
        run = _ask_for(edit, load_scene(edit.rt, entry.routine), Trigger.MANUAL)
        summary = f'Ran "{entry.definition.description}" now'
        edit.log(entry.routine, "run", summary, after={"run_id": run.id})
        return _Asked(run_id=run.id)

    return _shown(caller, create(caller, guild_of(schedule_id), _Asked, work))


def send_test(caller: Caller, agent_id: str, trial: Trial) -> RunView:
    """A run of no routine, to show that the agent can be reached."""

    def work(edit: Edit) -> _Asked:
        guild, agent = operated_agent(caller, agent_id)
        blank = Lock(guild_id=guild.id, id=agent.id)
        scene = Scene(edit.rt, guild, agent, edit.rt.store.at(Lock, blank.key) or blank, None, None)
        run = _ask_for(edit, scene, Trigger.TEST, trial.message)
        edit.log(agent, "tested", f'Sent "{agent.name}" a test wake-up', after={"run_id": run.id})
        return _Asked(run_id=run.id)

    return _shown(caller, create(caller, guild_of(agent_id), _Asked, work))


def cancel_run(caller: Caller, run_id: str) -> RunView:
    """End the run and free its agent. An agent that was already called is not told."""

    def work(edit: Edit) -> Run:
        run = visible_run(caller, run_id)
        if caller.run_id:
            raise Forbidden("A callback token cannot cancel its run. Report it as failed instead.")
        if caller.role != "agent":
            require_operator(caller, run.agent_id)
        if run.status is Status.CANCELLED:
            return run
        if run.status.finished:
            raise Conflict(f"This run is over: it {_OVER[run.status]}.", code="already-finished")
        scene = load_scene(edit.rt, run)
        of = f' of "{scene.definition.description}"' if scene.definition else ""
        before, after = {"status": run.status.value}, {"status": Status.CANCELLED.value}
        edit.log(run, "cancelled", f"Cancelled a run{of}", before={**before}, after={**after})
        result = Result(Status.CANCELLED, Reason.CANCELLED, f"{edit.actor.name} cancelled it.")
        return close(edit.tx, scene, run, result, edit.now)

    return run_view(caller.rt.store, change(caller, guild_of(run_id), work))


_OVER = {Status.SUCCEEDED: "succeeded", Status.FAILED: "failed", Status.SKIPPED: "was skipped"}


def _ask_for(edit: Edit, scene: Scene, trigger: Trigger, message: str | None = None) -> Run:
    run_id = timed_id("run", edit.guild_id, edit.now)
    run = new_run(scene, run_id, trigger, edit.now, person_id=edit.actor.person_id)
    if bar := barred(scene, run, edit.now):
        raise Conflict(bar.detail or "It cannot run just now.", code=bar.reason)
    _count_against_limit(edit)
    told = RunInput(guild_id=edit.guild_id, id=run_id, message=message) if message else None
    return enqueue(edit.tx, scene, run, edit.now, told)


def _count_against_limit(edit: Edit) -> None:
    blank = ManualRuns(guild_id=edit.guild_id, id=edit.actor.person_id or "admin")
    tally = edit.rt.store.at(ManualRuns, blank.key) or blank
    recent = [at for at in tally.asked_at if edit.now - at < _MINUTE]
    if len(recent) >= MOST_A_MINUTE:
        wait = ceil((recent[0] + _MINUTE - edit.now).total_seconds())
        raise TooMany(
            f"You have asked for {MOST_A_MINUTE} runs in the last minute. Try again in {wait} s.",
            retry_after=wait,
        )
    edit.tx.put(tally.but(asked_at=(*recent, edit.now)))


def _queued_run_id(edit: Edit, routine: Routine) -> str | None:
    latest = runs_before(edit.rt, routine.guild_id, schedule_id=routine.id, batch=_LATEST_RUNS)
    return next((run.id for run in islice(latest, _LATEST_RUNS) if not run.status.finished), None)


def _shown(caller: Caller, asked: _Asked) -> RunView:
    return run_view(caller.rt.store, visible_run(caller, asked.run_id))
