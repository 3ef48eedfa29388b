"""Reading and writing an agent's Memory."""

from datetime import datetime

from shared.rules.model import storable
from shared.runtime import Runtime
from shared.store.records.agents import Agent
from shared.store.records.memories import MOST_MEMORY, Memory
from shared.store.records.runs import Run
from shared.store.transaction import Transaction


def memory_of(rt: Runtime, agent: Agent) -> str | None:
    """None, at no cost, if its Memory is off."""
    if not agent.memory_enabled:
        return None
    memory = rt.store.get(Memory, agent.guild_id, agent.id)
    return memory.text if memory else ""


def remember(
    tx: Transaction, agent: Agent, text: str, now: datetime, run_id: str | None = None
) -> Memory:
    """Replace the Memory. The first write turns it on, unless it was turned off."""
    if (agent := tx.latest(agent)).memory_enabled is None:
        tx.put(agent.but(memory_enabled=True))
    return tx.overwrite(
        Memory(
            guild_id=agent.guild_id, id=agent.id, text=storable(text), updated_at=now, run_id=run_id
        )
    )


def too_long(text: str) -> str | None:
    if len(text) <= MOST_MEMORY:
        return None
    return f"The Memory was not saved: it has {len(text):,} characters. Keep it to {MOST_MEMORY:,}."


def keep_answered(
    tx: Transaction, agent: Agent | None, run: Run, text: str | None, now: datetime
) -> Run:
    """Save what the agent gave as its Memory, or say on the run why not."""
    if text is None or not agent:
        return run
    off = "The Memory was not saved: the agent's memory_enabled is false."
    if problem := off if agent.memory_enabled is False else too_long(text):
        run = tx.latest(run)
        return tx.put(run.but(detail=f"{run.detail or ''} {problem}".strip()))
    remember(tx, agent, text, now, run.id)
    return run
