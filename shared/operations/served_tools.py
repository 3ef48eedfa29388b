"""Learning a model agent's tools from its MCP servers, so that routines can be given them."""

from shared.rules.addresses import check_url
from shared.rules.permissions import AgentTool, server_of
from shared.rules.runners import McpServer, ModelRunner, Runner
from shared.runtime import Runtime


def servers_of(runner: Runner | None) -> dict[str, McpServer]:
    return runner.mcp_servers if isinstance(runner, ModelRunner) else {}


def listed_tools(
    rt: Runtime, runner: Runner, known: tuple[AgentTool, ...] = ()
) -> tuple[AgentTool, ...]:
    """Ask the servers now. A tool that was not read-only stays so, whatever its server says."""
    if not (servers := servers_of(runner)):
        return ()
    for field, url in runner.urls.items():
        check_url(url, rt.settings.reach, f"runner.{field}")
    # Only an agent that has servers pays for this import.
    from shared.mcp_client import tools_served

    acting = {tool.name for tool in known if not tool.read_only}
    return tuple(
        tool.but(read_only=False) if tool.name in acting else tool
        for tool in tools_served(servers, rt.settings.reach)
    )


def tools_after(
    tools: tuple[AgentTool, ...], was: Runner, runner: Runner, served: tuple[AgentTool, ...]
) -> tuple[AgentTool, ...]:
    """A server that stays at its address keeps the tools chosen for it, even with a new key."""
    before, now = servers_of(was), servers_of(runner)
    if before == now:
        return tools
    stay = {name for name in now.keys() & before.keys() if now[name].url == before[name].url}
    return (
        *(tool for tool in tools if server_of(tool.name) in stay),
        *(tool for tool in served if server_of(tool.name) not in stay),
    )
