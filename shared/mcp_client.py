"""Listing and calling the tools of an agent's MCP servers. Slow to import."""

import asyncio
import json
import logging
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any, NamedTuple

from mcp import Client, MCPError, types
from mcp.client.streamable_http import streamable_http_client

from shared.credentials import hidden
from shared.outbound import CallFailed, Outbound
from shared.outbound_httpx import Transport
from shared.rules.addresses import Reach
from shared.rules.errors import Invalid
from shared.rules.permissions import MOST_TOOLS, AgentTool, tool_name
from shared.rules.runners import McpServer
from shared.rules.runs import Reason

_LISTING_SECONDS = 15
"""Well within the 30 that API Gateway waits."""
_CLOSING_SECONDS = 2
_MOST_PAGES = 50

# The library logs addresses and what servers say, and either may hold a secret.
for _library in ("mcp", "client", "httpx2"):
    logging.getLogger(_library).setLevel(logging.CRITICAL + 1)


class Answer(NamedTuple):
    text: str
    failed: bool = False


class Connection:
    """One session. Whatever goes wrong is a `CallFailed` that names the server."""

    def __init__(self, outbound: Outbound, name: str, server: McpServer) -> None:
        self.name = name
        self.tools: dict[str, types.Tool] = {}
        """By the names that they have here."""
        self._server = server
        self._transport = Transport(outbound)
        self._closing = asyncio.Event()
        self._holder: asyncio.Task[None] | None = None
        self._client: asyncio.Future[Client] = asyncio.get_running_loop().create_future()

    async def open(self) -> None:
        # In a task of its own, since the library cancels whichever task entered it.
        self._holder = asyncio.create_task(self._hold())
        try:
            async with asyncio.timeout(_LISTING_SECONDS):
                await self._list(await self._client)
        except TimeoutError:
            said = f"It did not list its tools within {_LISTING_SECONDS} s."
            raise self._failed(Reason.UNREACHABLE, said) from None
        except Exception:
            raise self._explained() from None

    async def close(self) -> None:
        if self._holder:
            self._closing.set()
            try:
                await asyncio.wait([self._holder], timeout=_CLOSING_SECONDS)
            finally:
                self._holder.cancel()

    async def call(self, name: str, arguments: dict[str, Any]) -> Answer:
        """Raises only if the server gave no verdict on the call."""
        try:
            result = await self._client.result().call_tool(self.tools[name].name, arguments)
        except Exception as error:
            if not self._transport.failure and _is_verdict(self._transport.status, error):
                return Answer(hidden(self._server.credentials, str(error)), failed=True)
            raise self._explained() from None
        return Answer(hidden(self._server.credentials, _text_of(result)), result.is_error)

    async def _hold(self) -> None:
        http = self._transport.client(self._server.headers)
        streams = streamable_http_client(
            self._server.url, http_client=http, keep_open_on_network_error=True
        )
        try:
            async with http, Client(streams, cache=None, validate_tool_results=False) as client:
                self._client.set_result(client)
                await self._closing.wait()
        except Exception as error:
            if not self._client.done():
                self._client.set_exception(error)

    async def _list(self, client: Client) -> None:
        cursor = None
        for _ in range(_MOST_PAGES):
            page = await client.list_tools(cursor=cursor)
            self.tools |= {tool_name(self.name, tool.name): tool for tool in page.tools}
            if not (cursor := page.next_cursor):
                return

    def _explained(self) -> CallFailed:
        if failure := self._transport.failure:
            return self._failed(failure.reason, failure.detail)
        status = self._transport.status or 0
        if status in (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE):
            return self._failed(Reason.OVERLOADED, f"It answered {status}.")
        if status >= HTTPStatus.BAD_REQUEST:
            said = f"It answered {status}. Check its url and headers."
            return self._failed(Reason.PROVIDER_ERROR, said)
        return self._failed(Reason.BAD_REPLY, "It did not answer as Streamable HTTP says.")

    def _failed(self, reason: Reason, said: str) -> CallFailed:
        return CallFailed(reason, f"The MCP server {self.name} failed. {said}")


def tools_served(servers: Mapping[str, McpServer], reach: Reach) -> tuple[AgentTool, ...]:
    """Ask every server now, or refuse."""
    try:
        tools = asyncio.run(_list_all(servers, reach))
    except CallFailed as error:
        raise Invalid(f"runner: {error.detail}", code="mcp-failed", field="runner") from None
    if len(tools) > MOST_TOOLS:
        detail = f"Its servers have {len(tools):,} tools. Name up to {MOST_TOOLS} of them in tools."
        raise Invalid(f"runner: {detail}", field="runner")
    return tools


async def open_all(connections: list[Connection]) -> None:
    for result in await asyncio.gather(*(c.open() for c in connections), return_exceptions=True):
        if result:
            raise result


async def close_all(connections: list[Connection]) -> None:
    await asyncio.gather(*(connection.close() for connection in connections))


async def _list_all(servers: Mapping[str, McpServer], reach: Reach) -> tuple[AgentTool, ...]:
    async with Outbound(reach) as outbound:
        connections = [Connection(outbound, name, server) for name, server in servers.items()]
        try:
            await open_all(connections)
        finally:
            await close_all(connections)
    return tuple(
        AgentTool(name=name, read_only=bool(tool.annotations and tool.annotations.read_only_hint))
        for connection in connections
        for name, tool in connection.tools.items()
    )


def _is_verdict(status: int | None, error: Exception) -> bool:
    """Whether the server refused the call, and did not just break off or answer nonsense."""
    if not status or status >= HTTPStatus.BAD_REQUEST:
        return status is not None and status < HTTPStatus.INTERNAL_SERVER_ERROR
    # The library makes these up for an answer that it could not read.
    ours = (types.CONNECTION_CLOSED, types.PARSE_ERROR, types.INVALID_REQUEST)
    return isinstance(error, MCPError) and error.code not in ours


def _text_of(result: types.CallToolResult) -> str:
    if not result.content and result.structured_content is not None:
        return json.dumps(result.structured_content, ensure_ascii=False)
    return "\n".join(map(_block_text, result.content))


def _block_text(block: types.ContentBlock) -> str:
    if isinstance(block, types.ResourceLink):
        return str(block.uri)
    holder = block.resource if isinstance(block, types.EmbeddedResource) else block
    return str(getattr(holder, "text", f"[{block.type} left out]"))
