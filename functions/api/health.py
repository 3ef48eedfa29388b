"""`/healthz`, which needs no credential and reads nothing."""

from functions.api.replies import Reply, json_reply
from functions.api.requests import Request


def answer(request: Request) -> Reply:
    return json_reply(200, {"status": "ok"})
