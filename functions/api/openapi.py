"""The OpenAPI description, with our errors in place of Powertools' own."""

import json
from typing import Any

from aws_lambda_powertools.event_handler import APIGatewayHttpResolver

_ERROR = {
    "type": "object",
    "required": ["detail", "code"],
    "properties": {
        "detail": {"type": "string", "description": "What is wrong, and what to do."},
        "code": {"type": "string", "description": "Stable, for programs."},
        "field": {"type": "string"},
    },
}
_REFUSED = {
    "description": "Refused",
    "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}},
}
_KEY = {"name": "Idempotency-Key", "in": "header", "schema": {"type": "string", "maxLength": 255}}
_INBOUND = {
    "summary": "Send an event, signed with its connection's secret",
    "operationId": "send_signed_event",
    "security": [],
    "parameters": [
        {"name": "connection_id", "in": "path", "required": True, "schema": {"type": "string"}}
    ],
    "requestBody": {"content": {"application/json": {"schema": {"type": "object"}}}},
    "responses": {
        "200": {"description": "GitHub's ping"},
        "202": {
            "description": "Accepted",
            "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Started"}}},
        },
        "4XX": _REFUSED,
        "5XX": _REFUSED,
    },
}


def describe(app: APIGatewayHttpResolver) -> dict[str, Any]:
    document: dict[str, Any] = json.loads(
        app.get_openapi_json_schema(title="Routines", version="1")
    )
    schemas = document["components"]["schemas"]
    for name in ("HTTPValidationError", "ValidationError"):
        schemas.pop(name, None)
    schemas["Error"] = _ERROR
    document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    document["security"] = [{"token": []}]
    for methods in document["paths"].values():
        for method, operation in methods.items():
            _correct(method, operation)
    document["paths"]["/inbound/{connection_id}"] = {"post": _INBOUND}
    return document


def _correct(method: str, operation: dict[str, Any]) -> None:
    responses = operation["responses"]
    responses.pop("422", None)
    responses["4XX"] = responses["5XX"] = _REFUSED
    responses.get("204", {}).pop("content", None)
    if method == "post":
        operation.setdefault("parameters", []).append(_KEY)
