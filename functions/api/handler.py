"""Started by API Gateway, with an HTTP API event of payload format 2.0."""

from importlib import import_module
from typing import Any

from functions.api.replies import Reply, refusal_reply
from functions.api.requests import Request, serving
from shared import deployed
from shared.rules.errors import Refusal, Unavailable
from shared.runtime import Runtime
from shared.telemetry import logger, publishing_metrics

# By the first part of the path. Each module has `answer(request)`, and is imported when needed.
_SITES = {
    "api": "functions.api.json_api",
    "openapi.json": "functions.api.json_api",
    "mcp": "functions.api.mcp",
    "healthz": "functions.api.health",
    "": "functions.api.console.site",
    "console": "functions.api.console.site",
    "inbound": "functions.api.inbound",
}
_OTHERWISE = "functions.api.json_api"
_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}

deployed.prepare_if_in_lambda()


def handler(event: dict[str, Any], context: deployed.Context) -> Reply:
    return handle(deployed.runtime(), event)


def handle(rt: Runtime, event: dict[str, Any]) -> Reply:
    request = Request(rt, event)
    with publishing_metrics(), serving(request):
        reply = _answer(request)
    return reply | {"headers": _HEADERS | dict(reply.get("headers", {}))}


def _answer(request: Request) -> Reply:
    site = _SITES.get(request.path.lstrip("/").partition("/")[0], _OTHERWISE)
    try:
        reply: Reply = import_module(site).answer(request)
    except Unavailable as refusal:
        logger.exception("request_failed", method=request.method, site=site)
        return refusal_reply(refusal)
    except Refusal as refusal:
        return refusal_reply(refusal)
    except Exception:
        logger.exception("request_failed", method=request.method, site=site)
        detail = "Routines failed to answer. Its log has the cause."
        return refusal_reply(Refusal(detail, code="internal-error"))
    return reply
