"""A host takes an agent's busy lock, for work of its own that routines must wait for."""

from datetime import timedelta
from typing import Annotated

from pydantic import Field

from shared.engine.edits import Edit
from shared.operations.access import driven_agent
from shared.operations.callers import Caller
from shared.operations.editing import change, create
from shared.rules.errors import Conflict, NotFound
from shared.rules.ids import guild_of, new_id
from shared.rules.model import Model
from shared.store.records.agents import Lock
from shared.views.agents import HoldView


class HoldFor(Model):
    seconds: Annotated[int, Field(strict=True, ge=1, le=14_400)]


def take_hold(caller: Caller, agent_id: str, given: HoldFor) -> HoldView:
    def work(edit: Edit) -> HoldView:
        _, agent = driven_agent(caller, agent_id)
        lock = _lock_of(edit, agent_id)
        # Those who wait for a worker are not owed the lock until it asks.
        if lock.busy(edit.now) or (lock.waiting and not agent.pulls):
            raise Conflict("The agent is busy. Try again when it has finished.", code="busy")
        return _held(edit, lock, new_id("bsy", agent.guild_id), given)

    return create(caller, guild_of(agent_id), HoldView, work)


def renew_hold(caller: Caller, agent_id: str, hold_id: str, given: HoldFor) -> HoldView:
    def work(edit: Edit) -> HoldView:
        return _held(edit, _lock_held_by(edit, caller, agent_id, hold_id), hold_id, given)

    return change(caller, guild_of(agent_id), work)


def free_hold(caller: Caller, agent_id: str, hold_id: str) -> None:
    def work(edit: Edit) -> None:
        edit.tx.put(_lock_held_by(edit, caller, agent_id, hold_id).freed(edit.now))

    change(caller, guild_of(agent_id), work)


def _lock_of(edit: Edit, agent_id: str) -> Lock:
    blank = Lock(guild_id=edit.guild_id, id=agent_id)
    return edit.rt.store.at(Lock, blank.key) or blank


def _lock_held_by(edit: Edit, caller: Caller, agent_id: str, hold_id: str) -> Lock:
    driven_agent(caller, agent_id)
    lock = _lock_of(edit, agent_id)
    # A run's lock has no `until`, and is not a host's to free.
    if lock.holder != hold_id or not lock.until or not lock.busy(edit.now):
        raise NotFound("hold", "It may have lapsed: take the lock again.")
    return lock


def _held(edit: Edit, lock: Lock, hold_id: str, given: HoldFor) -> HoldView:
    until = edit.now + timedelta(seconds=given.seconds)
    edit.tx.put(lock.but(holder=hold_id, until=until))
    return HoldView(id=hold_id, until=until)
