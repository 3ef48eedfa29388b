"""`/mcp`: the agents' tools over stateless Streamable HTTP, one JSON reply for each request.

The `mcp` package's server keeps a task group alive between requests, which a frozen Lambda
cannot, and takes longer to import than all the rest of this function.
"""

import base64
from http import HTTPStatus
from typing import Any

from functions.api.replies import Reply, json_reply
from functions.api.requests import Request
from shared.operations.callers import Caller
from shared.operations.toolbox import outside
from shared.rules.errors import Conflict, Invalid, NotFound

_WITH_HANDSHAKE = ("2025-11-25", "2025-06-18")
_SELF_CONTAINED = ("2026-07-28",)
"""Each request of these revisions carries what a handshake used to."""
_VERSIONS = (*_SELF_CONTAINED, *_WITH_HANDSHAKE)
_META = "io.modelcontextprotocol/"
_SERVER = {"name": "routines", "title": "Routines", "version": "1"}
_ABOUT = {
    "capabilities": {"tools": {}},
    "instructions": "Use these tools for whatever should happen later or again, such as reminders.",
}
_UNCACHED = {"ttlMs": 0, "cacheScope": "private"}

_PARSE_ERROR = -32700
_INVALID_REQUEST = -32600
_METHOD_NOT_FOUND = -32601
_INVALID_PARAMS = -32602
_HEADER_MISMATCH = -32020
_UNSUPPORTED_VERSION = -32022

Json = dict[str, Any]


class _Fault(Exception):
    def __init__(
        self, code: int, message: str, status: HTTPStatus = HTTPStatus.BAD_REQUEST, **more: object
    ) -> None:
        self.status = status
        self.error = {"code": code, "message": message, **more}


def answer(request: Request) -> Reply:
    """No cookie is read, so a page on another origin can do nothing here without the token."""
    outside.require_agent(request.caller)
    if request.path.rstrip("/") != "/mcp":
        raise NotFound("route", "The MCP endpoint is /mcp.")
    if request.method != "POST":
        refusal = {"detail": "There are no streams or sessions. POST.", "code": "use-post"}
        return json_reply(HTTPStatus.METHOD_NOT_ALLOWED, refusal, {"Allow": "POST"})
    message: Json = {}
    try:
        message = _message(request)
        if "id" not in message or "method" not in message:
            return {"statusCode": HTTPStatus.ACCEPTED.value, "headers": {}, "body": ""}
        status, outcome = HTTPStatus.OK, {"result": _result(request, message)}
    except _Fault as fault:
        status, outcome = fault.status, {"error": fault.error}
    return json_reply(status, {"jsonrpc": "2.0", "id": message.get("id"), **outcome})


def _message(request: Request) -> Json:
    try:
        message = request.json()
    except Invalid as refusal:
        raise _Fault(_PARSE_ERROR, refusal.detail) from None
    if not (
        isinstance(message, dict)
        and message.get("jsonrpc") == "2.0"
        and message.keys() & {"method", "result", "error"}
        and isinstance(message.get("method", ""), str)
        and type(message.get("id", "")) in (str, int)
        and isinstance(message.get("params") or {}, dict)
    ):
        raise _Fault(_INVALID_REQUEST, "Send one JSON-RPC 2.0 message, not a batch.")
    return message


def _result(request: Request, message: Json) -> Json:
    method, params = message["method"], message.get("params") or {}
    if method == "initialize":
        asked = params.get("protocolVersion")
        version = asked if asked in _WITH_HANDSHAKE else _WITH_HANDSHAKE[0]
        return {"protocolVersion": version, "serverInfo": _SERVER, **_ABOUT}
    if not _is_self_contained(request, method, params):
        return {} if method == "ping" else _of_tools(request.caller, message, HTTPStatus.OK)
    if method == "server/discover":
        result: Json = {"supportedVersions": _VERSIONS, **_ABOUT}
    else:
        result = _of_tools(request.caller, message, HTTPStatus.NOT_FOUND)
    caching = {} if method == "tools/call" else _UNCACHED
    return result | caching | {"resultType": "complete", "_meta": {f"{_META}serverInfo": _SERVER}}


def _is_self_contained(request: Request, method: str, params: Json) -> bool:
    """Refuses a revision that we do not speak, and headers that disagree with the body."""
    meta = params["_meta"] if isinstance(params.get("_meta"), dict) else {}
    stated, headers = meta.get(f"{_META}protocolVersion"), request.headers
    version = headers.get("mcp-protocol-version")
    if stated is None and version in (None, *_WITH_HANDSHAKE):
        return False
    if stated not in (None, version):
        raise _Fault(_HEADER_MISMATCH, "MCP-Protocol-Version must be the version in _meta.")
    if version not in _VERSIONS:
        data = {"supported": _VERSIONS, "requested": version}
        raise _Fault(_UNSUPPORTED_VERSION, "Use one of the supported revisions.", data=data)
    if version in _WITH_HANDSHAKE:
        return False
    if stated is None or f"{_META}clientCapabilities" not in meta:
        raise _Fault(_INVALID_PARAMS, "Give the protocol version and the capabilities in _meta.")
    name = str(params.get("name"))
    spellings = (name, f"=?base64?{base64.b64encode(name.encode()).decode()}?=")
    named = method != "tools/call" or headers.get("mcp-name") in spellings
    if headers.get("mcp-method") != method or not named:
        raise _Fault(_HEADER_MISMATCH, "Mcp-Method and Mcp-Name must say what the body does.")
    return True


def _of_tools(caller: Caller, message: Json, status_if_unknown: HTTPStatus) -> Json:
    if message["method"] == "tools/list":
        return {"tools": _tools(caller)}
    if message["method"] == "tools/call":
        return _call(caller, message.get("params") or {}, str(message["id"]))
    raise _Fault(_METHOD_NOT_FOUND, "This server has only tools.", status_if_unknown)


def _tools(caller: Caller) -> list[Json]:
    try:
        tools = outside.list_tools(caller)
    except Conflict as over:
        raise _Fault(_INVALID_REQUEST, over.detail, HTTPStatus.OK) from None
    return [
        {
            "name": tool.name,
            "description": tool.description,
            "inputSchema": tool.input_schema,
            "annotations": {"readOnlyHint": tool.read_only, "openWorldHint": False},
        }
        for tool in tools
    ]


def _call(caller: Caller, params: Json, call_id: str) -> Json:
    name, arguments = params.get("name"), params.get("arguments") or {}
    if not isinstance(name, str) or not isinstance(arguments, dict):
        raise _Fault(_INVALID_PARAMS, "Give a name, and an object of arguments.", HTTPStatus.OK)
    try:
        said = outside.call_tool(caller, name, arguments, call_id)
    except NotFound as unknown:
        raise _Fault(_INVALID_PARAMS, unknown.detail, HTTPStatus.OK) from None
    return {"content": [{"type": "text", "text": said.text}], "isError": said.refused}
