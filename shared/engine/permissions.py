"""The tools that a run may use just now."""

from shared.rules.permissions import Grant, Withdrawals, mode_of, resolve, since
from shared.rules.runners import ModelRunner
from shared.store.records.agents import Agent
from shared.store.records.guilds import Guild
from shared.store.records.routines import Definition

NOTHING = Grant((), ())


def grant_for(guild: Guild | None, agent: Agent | None, definition: Definition | None) -> Grant:
    """A routine's frozen list, less all that has been taken away since. It never grows.

    A run that has no routine gets the default.
    """
    if not guild or not agent:
        return NOTHING
    if not definition:
        return resolve("default", agent.tools).without(guild.withdrawn_tools)
    if not definition.allowed_tools or blockage(guild, definition):
        return NOTHING
    lost = since((guild.withdrawals or Withdrawals()).tools, definition.resolved_after)
    if (known := known_tools(agent)) is not None:
        lost |= set(definition.allowed_tools) - set(known)
    asking = set(definition.approval_tools) | set(_asking_now(agent, definition))
    allowed = definition.allowed_tools
    return Grant(allowed, tuple(name for name in allowed if name in asking)).without(lost)


def blockage(guild: Guild, definition: Definition) -> str | None:
    """Why the routine may not run until an operator has seen to its permissions."""
    mode = mode_of(definition.permissions)
    if mode in guild.withdrawn_permissions:
        return f"The guild has withdrawn {mode} permissions. Give the routine others."
    if guild.withdrawals and mode in since(guild.withdrawals.modes, definition.resolved_after):
        return f"The guild withdrew {mode} permissions after this routine got them. Confirm them."
    return None


def known_tools(agent: Agent) -> list[str] | None:
    """None for an outside agent that has listed none, and so may have any."""
    if agent.tools or isinstance(agent.runner, ModelRunner):
        return [tool.name for tool in agent.tools]
    return None


def _asking_now(agent: Agent, definition: Definition) -> tuple[str, ...]:
    """A tool that was read-only when the routine was saved may since have stopped being so."""
    return resolve("default", agent.tools).approval if definition.permissions == "default" else ()
