"""The door of the JSON routes: nothing reaches one without a credential and a sound body."""

import json
from functools import cache
from http import HTTPStatus

from functions.api.replies import Reply, WrongMethod, json_reply
from functions.api.requests import Request
from functions.api.resolving import Resolvers
from shared.rules.errors import Forbidden
from shared.rules.model import check_json

_resolvers = Resolvers("functions.api.routes", validate=True)


def answer(request: Request) -> Reply:
    run_id = request.caller.run_id
    if run_id and not f"{request.path}/".startswith(f"/api/runs/{run_id}/"):
        raise Forbidden("A callback token is only for its own run. Use the address it came with.")
    if request.path == "/openapi.json":
        if request.method not in ("GET", "HEAD"):
            raise WrongMethod("GET", "HEAD")
        return json_reply(200, description())
    query = request.event.get("queryStringParameters") or {}
    check_json(query, "query")
    check_json(request.path, "path")
    checked = {
        # A parameter left blank, as a form or a script's unset variable leaves it, is not given.
        "queryStringParameters": {name: value for name, value in query.items() if value},
        "body": json.dumps(request.json()),
        "isBase64Encoded": False,
        "headers": request.headers | {"content-type": "application/json"},
    }
    reply = _resolvers.resolve(request.event | checked)
    return reply | {"body": ""} if reply["statusCode"] == HTTPStatus.NO_CONTENT else reply


@cache
def description() -> object:
    from functions.api.openapi import describe

    return describe(_resolvers.build())
