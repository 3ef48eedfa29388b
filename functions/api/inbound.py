"""`/inbound/<connection>`, where a signature stands in place of a token."""

from http import HTTPStatus

from functions.api.replies import Reply, WrongMethod, json_reply
from functions.api.requests import Request
from shared.inbound import Post
from shared.operations.inbound import take_in
from shared.rules.errors import NotFound


def answer(request: Request) -> Reply:
    connection_id = request.path.strip("/").partition("/")[2]
    if not connection_id:
        raise NotFound("route", "Send a POST to the connection's url.")
    if request.method != "POST":
        raise WrongMethod("POST")
    started = take_in(request.rt, connection_id, lambda: Post(request.headers, request.body))
    if started is None:
        return json_reply(HTTPStatus.OK, {"status": "ok"})
    return json_reply(HTTPStatus.ACCEPTED, started)
