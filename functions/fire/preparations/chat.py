"""Tells an outside agent which chat its run belongs to, and what was said there."""

import asyncio

from functions.fire.invocation import Invocation
from shared.engine.conversation import chat_fields
from shared.engine.leases import Wake
from shared.rules.runs import Trigger


async def prepare(invocation: Invocation, wake: Wake) -> None:
    run, scene = wake.run, wake.scene
    if run.trigger is not Trigger.CHAT:
        wake.extras.update(chat_fields(scene, run))
    elif scene.agent and scene.agent.runner.kind != "model":
        wake.extras.update(await asyncio.to_thread(chat_fields, scene, run))
