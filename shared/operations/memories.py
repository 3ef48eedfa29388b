"""An agent's Memory, as people read and correct it."""

from typing import Annotated

from pydantic import Field

from shared.engine.edits import Edit
from shared.engine.remembering import remember
from shared.operations.access import driven_agent, visible_agent
from shared.operations.callers import Caller
from shared.operations.editing import change
from shared.rules.ids import guild_of
from shared.rules.model import Model
from shared.store.records.agents import Agent
from shared.store.records.memories import MOST_MEMORY, Memory
from shared.views.agents import MemoryView


class NewMemory(Model):
    text: Annotated[str, Field(max_length=MOST_MEMORY)]


def get_memory(caller: Caller, agent_id: str) -> MemoryView:
    _, agent = visible_agent(caller, agent_id)
    return _view(agent, caller.rt.store.get(Memory, agent.guild_id, agent.id))


def set_memory(caller: Caller, agent_id: str, given: NewMemory) -> MemoryView:
    def work(edit: Edit) -> MemoryView:
        _, agent = driven_agent(caller, agent_id)
        memory = write_memory(edit, agent, given.text)
        return _view(edit.tx.latest(agent), memory)

    return change(caller, guild_of(agent_id), work)


def write_memory(edit: Edit, agent: Agent, text: str) -> Memory | None:
    """Stage a new Memory. If it is the same, nothing is written."""
    old = edit.rt.store.get(Memory, agent.guild_id, agent.id)
    if text == (old.text if old else ""):
        return old
    edit.log(agent, "updated", f'Changed the Memory of "{agent.name}"')
    return remember(edit.tx, agent, text, edit.now)


def _view(agent: Agent, memory: Memory | None) -> MemoryView:
    kept = memory.fields_of(MemoryView) if memory else {}
    return MemoryView(**kept, enabled=bool(agent.memory_enabled))
