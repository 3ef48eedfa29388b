"""The tools of one model run: its Memory's, our own for a chat, and its MCP servers'."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from pydantic_ai.tools import ToolDefinition

from functions.fire.importing import imported
from shared.engine.leases import Wake
from shared.engine.permissions import grant_for
from shared.engine.remembering import too_long
from shared.operations import toolbox
from shared.outbound import Outbound
from shared.rules.permissions import Grant, server_of
from shared.rules.runners import ModelRunner

_UPDATE_MEMORY = (
    "Replace your Memory, the notes that you are shown at the start of each run. "
    "Give the whole new text, keeping what still matters."
)
_MEMORY_SCHEMA = {
    "type": "object",
    "properties": {"text": {"type": "string"}},
    "required": ["text"],
}


class Done(NamedTuple):
    text: str
    failed: bool = False
    memory: str | None = None


@dataclass(frozen=True)
class Tool:
    definition: ToolDefinition
    call: Callable[[dict[str, Any], str], Awaitable[Done]]
    """Takes the arguments and the call's id. Raises `CallFailed` if nothing answered."""
    served: bool = False
    """By an MCP server, and so under the run's permissions."""
    read_only: bool = False


class Toolbox:
    """Permissions are looked at for each step and each call, so a withdrawal bites mid-run."""

    def __init__(self, wake: Wake, tools: list[Tool]) -> None:
        self._wake = wake
        self._tools = tools

    def offered(self) -> dict[str, Tool]:
        guild, allowed = self._wake.scene.guild, _grant(self._wake).allowed
        withdrawn = guild.withdrawn_tools if guild else ()
        return {
            name: tool
            for tool in self._tools
            if (name := tool.definition.name) not in withdrawn
            and (name in allowed or not tool.served)
        }

    def needs_approval(self, name: str) -> bool:
        return name in _grant(self._wake).approval


@asynccontextmanager
async def opened(wake: Wake, runner: ModelRunner, outbound: Outbound) -> AsyncIterator[Toolbox]:
    tools = await asyncio.to_thread(_our_tools, wake)
    wanted = {server_of(name) for name in _grant(wake).allowed}
    if not (servers := {name: each for name, each in runner.mcp_servers.items() if name in wanted}):
        yield Toolbox(wake, tools)
        return
    await imported("shared.mcp_client")
    from shared.mcp_client import Connection, close_all, open_all

    async def call(connection: Connection, name: str, arguments: dict[str, Any], _: str) -> Done:
        return Done(*await connection.call(name, arguments))

    connections = [Connection(outbound, name, server) for name, server in servers.items()]
    agent = wake.scene.agent
    read_only = {tool.name for tool in agent.tools if tool.read_only} if agent else set()
    try:
        await open_all(connections)
        tools += [
            Tool(
                _defined(name, tool.description, tool.input_schema),
                partial(call, connection, name),
                served=True,
                read_only=name in read_only,
            )
            for connection in connections
            for name, tool in connection.tools.items()
        ]
        yield Toolbox(wake, tools)
    finally:
        await close_all(connections)


def _our_tools(wake: Wake) -> list[Tool]:
    async def call(tool: toolbox.Tool, arguments: dict[str, Any], call_id: str) -> Done:
        answer = await asyncio.to_thread(tool.call, arguments, call_id)
        return Done(answer.text, answer.refused)

    tools = [
        Tool(
            _defined(tool.name, tool.description, tool.schema),
            partial(call, tool),
            read_only=tool.read_only,
        )
        for tool in toolbox.tools_for_run(wake.scene, wake.run)
    ]
    if wake.scene.agent and wake.scene.agent.memory_enabled:
        definition = _defined("update_memory", _UPDATE_MEMORY, _MEMORY_SCHEMA)
        # It changes nothing itself: the Memory is written with the line that reports it.
        tools.append(Tool(definition, _update_memory, read_only=True))
    return tools


async def _update_memory(arguments: dict[str, Any], _: str) -> Done:
    if not isinstance(text := arguments.get("text"), str):
        return Done("Give the whole Memory as the string `text`.", failed=True)
    if problem := too_long(text):
        return Done(problem, failed=True)
    return Done("Saved.", memory=text)


def _defined(name: str, description: str | None, schema: dict[str, Any]) -> ToolDefinition:
    return ToolDefinition(
        name=name, description=description, parameters_json_schema=schema, strict=False
    )


def _grant(wake: Wake) -> Grant:
    return grant_for(wake.scene.guild, wake.scene.agent, wake.scene.definition)
