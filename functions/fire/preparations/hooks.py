"""The `prepare` hook, which may add context to a run or skip it."""

import asyncio
from contextlib import suppress

from functions.fire.duties import finalize
from functions.fire.hooks import HookFailed, call_hook
from functions.fire.invocation import Invocation
from shared.engine.closing import Result, failed, stopped
from shared.engine.hooks import PrepareDone, hook_data, lifecycle_name, load_hooks
from shared.engine.leases import Wake
from shared.engine.outcomes import Outcome, Setback
from shared.rules.hooks import HOOK_SECONDS, read_prepared
from shared.rules.runs import Reason, Status
from shared.store.records.hooks import Finalize, Lifecycle

_LOOK_SECONDS = 0.1


async def prepare(invocation: Invocation, wake: Wake) -> Outcome | None:
    if wake.run.under_way or not (name := lifecycle_name(wake.scene, wake.run)):
        return None
    await _let_earlier_runs_finalize(invocation, wake)
    hooks = await asyncio.to_thread(load_hooks, wake.scene, wake.run, name)
    if hooks.steps.prepared:
        return None
    if not hooks.lifecycle:
        return Result(Status.SKIPPED, Reason.NEEDS_REPAIR, Lifecycle.missing(name))
    if not hooks.lifecycle.prepare_url:
        return None
    data = await asyncio.to_thread(hook_data, wake.scene, wake.run, hooks)
    try:
        answer = await call_hook(invocation, hooks.lifecycle, "prepare", data, read_prepared)
    except HookFailed as failure:
        if failure.passing:
            return Setback(Reason.HOOK_FAILED, failure.detail, failure.retry_after)
        return failed(Reason.HOOK_FAILED, failure.detail)
    if answer.skip:
        return Result(Status.SKIPPED, Reason.HOOK, answer.reason or "Its prepare hook skipped it.")
    done = PrepareDone(hooks.steps, answer)
    if not await invocation.write(wake, done):
        return stopped(Reason.CANCELLED)
    wake.scene.input = done.told(wake.scene, wake.run)
    return None


async def _let_earlier_runs_finalize(invocation: Invocation, wake: Wake) -> None:
    """Queued runs follow each other at once, and this one must see the state that they leave.

    A `finalize` that has already failed is not waited for.
    """
    rt = invocation.rt

    def untried() -> list[Finalize]:
        owed = rt.store.query(Finalize, wake.run.guild_id, prefix=f"{wake.run.schedule_id}#")
        return [chore for chore in owed if not chore.failures]

    with suppress(TimeoutError):
        async with asyncio.timeout(HOOK_SECONDS + 5):
            while chores := await asyncio.to_thread(untried):
                if chores[0].due <= rt.clock.now():
                    await finalize.perform(invocation, chores[0].key)
                else:
                    await asyncio.sleep(_LOOK_SECONDS)
