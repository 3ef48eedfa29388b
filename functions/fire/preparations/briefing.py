"""Add the agent's Memory, the tools it may use and any decision it asked for to the wake-up."""

import asyncio

from functions.fire.invocation import Invocation
from shared.engine.approvals import decision_on
from shared.engine.leases import Wake
from shared.engine.permissions import grant_for
from shared.engine.remembering import memory_of


async def prepare(invocation: Invocation, wake: Wake) -> None:
    scene, agent, definition = wake.scene, wake.scene.agent, wake.scene.definition
    if not agent:
        return
    chosen = definition and (
        definition.allowed_tools or not isinstance(definition.permissions, str)
    )
    if agent.tools or chosen:
        grant = grant_for(scene.guild, agent, definition)
        wake.extras["allowed_tools"] = list(grant.allowed)
        wake.extras["approval_tools"] = list(grant.approval)
    if agent.memory_enabled:
        wake.extras["memory"] = await asyncio.to_thread(memory_of, invocation.rt, agent)
    if wake.run.under_way and (decision := await asyncio.to_thread(decision_on, scene, wake.run)):
        wake.extras["decision"] = decision
