"""Agents, and their busy locks."""

from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter

from functions.api.parameters import Cursor, Limit
from functions.api.requests import caller
from shared.operations import agents, holds, memories
from shared.views.agents import AgentView, HoldView, MemoryView, NewAgentView, SecretView
from shared.views.pages import PAGE, Page

router = APIGatewayHttpRouter()


@router.post("/api/guilds/<guild_id>/agents", status_code=201, summary="Connect an agent")
def create_agent(guild_id: str, body: agents.NewAgent) -> NewAgentView:
    return agents.create_agent(caller(), guild_id, body)


@router.get("/api/guilds/<guild_id>/agents", summary="List agents")
def list_agents(guild_id: str, cursor: Cursor = None, limit: Limit = PAGE) -> Page[AgentView]:
    return agents.list_agents(caller(), guild_id, cursor, limit)


@router.get("/api/agents/<agent_id>", summary="Read an agent")
def get_agent(agent_id: str) -> AgentView:
    return agents.get_agent(caller(), agent_id)


@router.patch("/api/agents/<agent_id>", summary="Change or archive an agent")
def update_agent(agent_id: str, body: agents.AgentPatch) -> AgentView:
    return agents.update_agent(caller(), agent_id, body)


@router.delete(
    "/api/agents/<agent_id>", status_code=204, summary="Delete an agent and its routines"
)
def delete_agent(agent_id: str) -> None:
    agents.delete_agent(caller(), agent_id)


@router.post("/api/agents/<agent_id>/rotate-secret", summary="Replace the signing secret")
def rotate_secret(agent_id: str, body: agents.Rotation) -> SecretView:
    return agents.rotate_secret(caller(), agent_id, body)


@router.post("/api/agents/<agent_id>/refresh-tools", summary="Ask its MCP servers for their tools")
def refresh_tools(agent_id: str) -> AgentView:
    return agents.refresh_tools(caller(), agent_id)


@router.get("/api/agents/<agent_id>/memory", summary="Read an agent's Memory")
def get_memory(agent_id: str) -> MemoryView:
    return memories.get_memory(caller(), agent_id)


@router.put("/api/agents/<agent_id>/memory", summary="Replace an agent's Memory")
def set_memory(agent_id: str, body: memories.NewMemory) -> MemoryView:
    return memories.set_memory(caller(), agent_id, body)


@router.post("/api/agents/<agent_id>/busy", status_code=201, summary="Take the busy lock")
def take_hold(agent_id: str, body: holds.HoldFor) -> HoldView:
    return holds.take_hold(caller(), agent_id, body)


@router.put("/api/agents/<agent_id>/busy/<hold_id>", summary="Renew a hold on the busy lock")
def renew_hold(agent_id: str, hold_id: str, body: holds.HoldFor) -> HoldView:
    return holds.renew_hold(caller(), agent_id, hold_id, body)


@router.delete(
    "/api/agents/<agent_id>/busy/<hold_id>", status_code=204, summary="Free the busy lock"
)
def free_hold(agent_id: str, hold_id: str) -> None:
    holds.free_hold(caller(), agent_id, hold_id)
