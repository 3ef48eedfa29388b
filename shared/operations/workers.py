"""What a pull agent's worker does: fetch a wake-up, keep its lease, and say how it ended."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Annotated

from pydantic import Field, StrictBool

from shared.engine.closing import failed
from shared.engine.outcomes import Outcome
from shared.engine.passing import pass_lock_if_free
from shared.engine.pulling import FETCHED, OFFERED, collect_if_offered, note_worker, renewed
from shared.engine.replies import read_reply
from shared.engine.scenes import load_scene
from shared.operations.access import driven_agent, require_backing, visible_run
from shared.operations.callers import Caller
from shared.rules.errors import Conflict, Forbidden
from shared.rules.model import Model
from shared.rules.runs import Reason
from shared.runtime import FireEvent, Runtime, races
from shared.store.records.runs import Run
from shared.store.transaction import Transaction
from shared.views.agents import Fetched, LeaseView
from shared.views.runs import RunView, run_view

_LOOKS = (0.02, 0.03, 0.05, 0.1, 0.1, 0.2, 0.5, 0.5, 0.5, 1, 1, 1)
"""Seconds between looks for a run that is being prepared. After these, the next fetch gets it."""


class Exit(Model):
    exit_status: Annotated[int, Field(strict=True, ge=-(2**31), le=2**32)]
    """Negative for the signal that ended it."""
    output: str = ""
    """Read as a webhook's answer is."""
    error: str = ""
    timed_out: StrictBool = False


def fetch_wake_up(caller: Caller, agent_id: str) -> Fetched:
    """A due routine is claimed only now, so that it stays due for as long as no worker asks."""
    rt, (guild, agent) = caller.rt, driven_agent(caller, agent_id)
    if not agent.pulls:
        detail = f'This agent\'s runner is {agent.runner.kind}. Change it to {{"kind": "pull"}}.'
        raise Conflict(detail, code="not-a-pull-agent")
    note_worker(rt, guild.id, agent.id)
    if run := pass_lock_if_free(rt, agent.id, worker_asks=True):
        rt.fire(FireEvent(runs=(run.id,)))
        _wait_while_prepared(rt, run)
    return Fetched(wake_up=collect_if_offered(rt, guild.id, agent.id))


def renew_lease(caller: Caller, run_id: str) -> LeaseView:
    run = _write_if_fetched(caller, run_id, lambda tx, run, now: tx.put(renewed(run, now)))
    note_worker(caller.rt, run.guild_id, run.agent_id)
    return LeaseView(until=run.due or caller.rt.clock.now())


def report_exit(caller: Caller, run_id: str, ended: Exit) -> RunView:
    def settle(tx: Transaction, run: Run, now: datetime) -> Run:
        return _outcome_of(ended, run).apply(tx, load_scene(caller.rt, run), run, now)

    return run_view(caller.rt.store, _write_if_fetched(caller, run_id, settle))


def _wait_while_prepared(rt: Runtime, run: Run) -> None:
    for pause in _LOOKS:
        if not rt.clock.wait_until(rt.clock.now() + timedelta(seconds=pause)):
            return
        latest = rt.store.at(Run, run.key)
        if not latest or latest.lease in (OFFERED, FETCHED) or latest.status.finished:
            return


def _write_if_fetched(
    caller: Caller, run_id: str, write: Callable[[Transaction, Run, datetime], Run]
) -> Run:
    for _ in races():
        run, tx = visible_run(caller, run_id), Transaction()
        if caller.role != "agent":
            raise Forbidden("Use the callback token that came in the run's wake-up.")
        require_backing(caller)
        if run.lease != FETCHED:
            state = f"{run.status} ({run.reason})" if run.reason else run.status
            raise Conflict(f"This run is {state}, and no worker's. Stop it.", code="not-running")
        run = write(tx, run, caller.rt.clock.now())
        if caller.rt.commit(tx):
            break
    return run


def _outcome_of(ended: Exit, run: Run) -> Outcome:
    output = ended.output.removeprefix("\ufeff").rstrip()
    if ended.timed_out:
        detail = f"The command was stopped at its time limit of {run.time_limit} s."
        return replace(failed(Reason.TIME_LIMIT, detail), output=output or None)
    if not (status := ended.exit_status):
        return read_reply(output)
    how = f"exited with status {status}" if status > 0 else f"was ended by signal {-status}"
    said = " ".join(ended.error.split())[-400:]
    result = failed(Reason.AGENT_ERROR, f"The command {how}. {said}".strip())
    return replace(result, output=output or None)
