"""Freezing a routine's permissions, and keeping count of what a guild withdraws."""

from shared.engine.permissions import known_tools
from shared.operations.vetting import Saving
from shared.rules.errors import Invalid
from shared.rules.permissions import Withdrawals, check_named, mode_of, resolve, server_of
from shared.store.records.agents import Agent
from shared.store.records.guilds import Guild
from shared.store.records.routines import Definition

_MOST_EVER_WITHDRAWN = 300


def vet_routine(saving: Saving[Definition]) -> Definition:
    """An edit that does not name the permissions leaves them as they were frozen."""
    definition, guild = saving.after, saving.guild
    named = saving.given & {"permissions", "agent_id"}
    changed = saving.changed("permissions") or saving.changed("capabilities")
    if not saving.agent or not (named or changed):
        return definition
    mode = mode_of(definition.permissions)
    if mode in guild.withdrawn_permissions:
        cure = "Choose others, or take them off its withdrawn_permissions."
        detail = f"permissions: The guild has withdrawn {mode} permissions. {cure}"
        raise Invalid(detail, field="permissions")
    grant = resolve(definition.permissions, saving.agent.tools)
    if mode == "custom":
        check_named(grant, known_tools(saving.agent), guild.withdrawn_tools)
    grant = grant.without([*guild.withdrawn_tools, *_beyond_capabilities(saving.agent, definition)])
    counted = guild.withdrawals if grant.allowed or mode != "default" else None
    return definition.but(
        allowed_tools=grant.allowed,
        approval_tools=grant.approval,
        resolved_after=counted.count if counted else 0,
    )


def vet_agent(saving: Saving[Agent]) -> Agent:
    names = [tool.name for tool in saving.after.tools]
    if twice := [name for name in names if names.count(name) > 1]:
        raise Invalid(f"tools: {twice[0]} is listed twice. List it once.", field="tools")
    return saving.after


def vet_guild(saving: Saving[Guild]) -> Guild:
    guild, before = saving.after, saving.before
    tools = set(guild.withdrawn_tools) - set(before.withdrawn_tools if before else ())
    modes = set(guild.withdrawn_permissions) - set(before.withdrawn_permissions if before else ())
    if not tools and not modes:
        return guild
    withdrawals = (guild.withdrawals or Withdrawals()).adding(tools, modes)
    if len(withdrawals.tools) > _MOST_EVER_WITHDRAWN:
        raise Invalid(
            f"withdrawn_tools: A guild can withdraw {_MOST_EVER_WITHDRAWN} names in its lifetime. "
            "Take this tool off its agent instead.",
            field="withdrawn_tools",
        )
    return guild.but(withdrawals=withdrawals)


def _beyond_capabilities(agent: Agent, definition: Definition) -> list[str]:
    if definition.capabilities is None:
        return []
    within = (None, *definition.capabilities)
    return [tool.name for tool in agent.tools if server_of(tool.name) not in within]
