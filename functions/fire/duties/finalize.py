"""A run has ended, and its `finalize` hook is owed the outcome."""

import asyncio

from pydantic import JsonValue

from functions.fire.hooks import HookFailed, call_hook
from functions.fire.invocation import Invocation
from shared.engine.chores import take_if_due
from shared.engine.hooks import hook_data, lifecycle_name, load_hooks
from shared.engine.notices import quoted, raise_attention
from shared.engine.scenes import load_scene
from shared.rules.hooks import Finalized, finalize_wait, read_finalized
from shared.rules.runs import Status
from shared.runtime import Runtime, races
from shared.store.records.hooks import Finalize, Lifecycle
from shared.store.records.notices import News
from shared.store.records.runs import Run
from shared.store.table import Key
from shared.store.transaction import Transaction
from shared.views.runs import run_view

_OUTCOME = {
    "status",
    "reason",
    "detail",
    "output",
    "usage",
    "cost_usd",
    "started_at",
    "finished_at",
}
_GONE = HookFailed("finalize", "was removed before it could be called.", passing=False)


async def perform(invocation: Invocation, key: Key) -> None:
    rt = invocation.rt
    if not (chore := await asyncio.to_thread(take_if_due, rt, Finalize, key)):
        return
    answer: Finalized | HookFailed = _GONE
    if request := await asyncio.to_thread(_request, rt, chore):
        try:
            answer = await call_hook(invocation, request[0], "finalize", request[1], read_finalized)
        except HookFailed as failure:
            answer = failure
    await asyncio.to_thread(_record_if_still_ours, rt, chore, answer)


def _request(rt: Runtime, chore: Finalize) -> tuple[Lifecycle, dict[str, JsonValue]] | None:
    if not (run := rt.store.get(Run, chore.guild_id, chore.run_id)):
        return None
    scene = load_scene(rt, run)
    hooks = load_hooks(scene, run, lifecycle_name(scene, run) or "")
    if not scene.guild or not hooks.lifecycle or not hooks.lifecycle.finalize_url:
        return None
    return hooks.lifecycle, hook_data(scene, run, hooks) | {
        "context": scene.input.context if scene.input else None,
        "outcome": run_view(rt.store, run).model_dump(mode="json", include=_OUTCOME),
    }


def _record_if_still_ours(rt: Runtime, chore: Finalize, answer: Finalized | HookFailed) -> None:
    for _ in races():
        stored, tx = rt.store.at(Finalize, chore.key), Transaction()
        if not stored or stored.version != chore.version:
            return
        tx.delete(chore)
        if run := rt.store.get(Run, chore.guild_id, chore.run_id):
            _record(rt, tx, chore, run, answer)
        if rt.commit(tx):
            return


def _record(
    rt: Runtime, tx: Transaction, chore: Finalize, run: Run, answer: Finalized | HookFailed
) -> None:
    scene = load_scene(rt, run)
    if not scene.guild:
        return
    hooks = load_hooks(scene, run, lifecycle_name(scene, run) or "")
    tried = chore.failures + 1
    steps = hooks.steps.but(finalize_attempts=tried, finalize_detail=None)
    if isinstance(answer, Finalized):
        tx.put(steps.but(finalize="done"))
        if run.status is Status.SUCCEEDED and "state" in answer.model_fields_set:
            hooks.advance(tx, scene, run, answer.state)
    elif answer.passing and (wait := finalize_wait(tried, answer.retry_after)):
        tx.put(chore.but(failures=tried, due=rt.clock.now() + wait))
        tx.put(steps.but(finalize_detail=answer.detail))
    else:
        tx.put(steps.but(finalize="failed", finalize_detail=answer.detail))
        title = quoted(scene.definition.title if scene.definition else run.id)
        news = News(
            topic="failure",
            title=f"A run of {title} was not finalized",
            detail=f"{answer.detail} It will not be called again for this run.",
            agent_id=run.agent_id,
            schedule_id=run.schedule_id,
            run_id=run.id,
        )
        # One a day for a routine, since a broken hook fails for each of its runs.
        once = f"finalize {run.schedule_id} {scene.day_of(rt.clock.now())}"
        raise_attention(tx, rt, scene.guild, news, once=once)
