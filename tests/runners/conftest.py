import socket
import threading

import pytest

from tests.support.api import path_of
from tests.support.server import eventually

DESK_KEY = "the-key-of-the-help-desk"


@pytest.fixture
def wake(world, api):
    """Run a routine now, and give its run as that leaves it."""

    def wake(routine):
        run = api.post(f"{path_of(routine)}/run")
        world.drain()
        return api.get(f"/api/runs/{run['id']}")

    return wake


@pytest.fixture
def aws_at(endpoint, monkeypatch):
    """The endpoint stands for AWS's runtimes too."""
    from functions.fire import aws

    for service in ("BEDROCK_RUNTIME", "LAMBDA", "BEDROCK_AGENTCORE"):
        monkeypatch.setenv(f"AWS_ENDPOINT_URL_{service}", endpoint.url)
    aws._client.cache_clear()
    yield endpoint
    aws._client.cache_clear()


class Desk:
    """A real MCP server, with a tool that reads and one that acts."""

    def __init__(self):
        import uvicorn
        from mcp.server.mcpserver import MCPServer
        from mcp.server.mcpserver.exceptions import ToolError
        from mcp.types import ToolAnnotations

        self.mcp = MCPServer("desk", log_level="CRITICAL")
        self.reset()

        @self.mcp.tool(annotations=ToolAnnotations(read_only_hint=True))
        def search(words: str) -> str:
            """Find tickets."""
            return self.found or f"Ticket 7 mentions {words}."

        @self.mcp.tool()
        def close(ticket: int) -> str:
            """Close a ticket."""
            if ticket == 404:
                raise ToolError("There is no such ticket.")
            self.closed.append(ticket)
            self.while_closing()
            return f"Closed {ticket}."

        app = self.mcp.streamable_http_app()

        async def guarded(scope, receive, send):
            known = (b"authorization", f"Bearer {DESK_KEY}".encode()) in scope.get("headers", [])
            if scope["type"] != "http" or (known and not self.status):
                return await app(scope, receive, send)
            await send({"type": "http.response.start", "status": self.status or 401})
            return await send({"type": "http.response.body"})

        listener = socket.create_server(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        self.servers = {"desk": {"url": url, "headers": {"Authorization": f"Bearer {DESK_KEY}"}}}
        self.web = uvicorn.Server(uvicorn.Config(guarded, log_config=None, log_level="critical"))
        threading.Thread(target=self.web.run, args=([listener],), daemon=True).start()
        eventually(lambda: self.web.started)

    def reset(self):
        self.closed, self.status, self.found = [], None, None
        self.while_closing = lambda: None


@pytest.fixture(scope="session")
def standing_desk():
    desk = Desk()
    yield desk
    desk.web.should_exit = True


@pytest.fixture
def desk(standing_desk):
    standing_desk.reset()
    return standing_desk
