"""Output or a notice is to be sent, or sent again."""

import asyncio

from functions.fire.invocation import Invocation
from shared.engine.deliveries import (
    Errand,
    note_progress_if_lease_held,
    settle_if_lease_held,
    take_if_due,
)
from shared.engine.sending import Trouble, bodies_of, email, post
from shared.store.table import Key


async def perform(invocation: Invocation, key: Key) -> None:
    rt = invocation.rt
    if errand := await asyncio.to_thread(take_if_due, rt, key):
        await asyncio.to_thread(settle_if_lease_held, rt, errand, await _send(invocation, errand))


async def _send(invocation: Invocation, errand: Errand) -> Trouble | None:
    rt, letter, channel = invocation.rt, errand.letter, errand.channel
    if not letter:
        return Trouble("Its run is no longer kept.", lasting=True)
    if not errand.delivery.channel:
        return await asyncio.to_thread(email, rt, letter)
    if not channel:
        return Trouble("The channel has been deleted.", lasting=True)
    bodies = await asyncio.to_thread(bodies_of, letter, channel.service)
    # A channel that has become another kind since the last attempt may take fewer messages.
    sent = errand.delivery.parts_sent if errand.delivery.parts_sent < len(bodies) else 0
    for number, body in enumerate(bodies[sent:], sent + 1):
        if trouble := await post(rt, invocation.outbound, channel, letter.id, body):
            return trouble
        more = number < len(bodies)
        if more and not await asyncio.to_thread(note_progress_if_lease_held, rt, errand, number):
            return Trouble("Another sender took over.")
    return None
