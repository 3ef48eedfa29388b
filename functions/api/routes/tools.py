"""The agents' tools as plain HTTP, for frameworks that do not speak MCP."""

from typing import Annotated, Any

from aws_lambda_powertools.event_handler.openapi.params import Body, Header
from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter

from functions.api.requests import caller
from shared.operations.callers import Caller
from shared.operations.toolbox import outside
from shared.operations.toolbox.specs import Answer
from shared.rules.errors import Forbidden

router = APIGatewayHttpRouter()

Arguments = Annotated[dict[str, Any], Body(description="As the tool's input_schema says.")]
CallId = Annotated[str | None, Header(max_length=200, description="For the change log.")]


@router.get("/api/tools", summary="List an agent's tools, with their JSON schemas")
def list_tools() -> list[outside.ToolView]:
    return outside.list_tools(caller())


@router.post("/api/tools/<name>", summary="Call a tool. A refusal is a 200 for the model to read")
def call_tool(name: str, body: Arguments, tool_call_id: CallId = None) -> Answer:
    return outside.call_tool(caller(), name, body, tool_call_id)


@router.get("/api/runs/<run_id>/tools", summary="List a run's tools, with its callback token")
def list_run_tools(run_id: str) -> list[outside.ToolView]:
    return outside.list_tools(_run_itself())


@router.post("/api/runs/<run_id>/tools/<name>", summary="Call a tool with a run's callback token")
def call_run_tool(run_id: str, name: str, body: Arguments, tool_call_id: CallId = None) -> Answer:
    return outside.call_tool(_run_itself(), name, body, tool_call_id)


def _run_itself() -> Caller:
    """The door has already kept a callback token to its own run's routes."""
    if not caller().run_id:
        raise Forbidden("Use the run's callback token here, or an agent's token at /api/tools.")
    return caller()
