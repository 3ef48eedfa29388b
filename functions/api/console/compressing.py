"""API Gateway's HTTP APIs compress nothing, so the console does."""

import base64
import gzip

from functions.api.replies import Reply
from functions.api.requests import Request

_WORTH_IT = 1000


def compressed(request: Request, reply: Reply) -> Reply:
    accepted = "gzip" in request.headers.get("accept-encoding", "")
    if not accepted or reply.get("isBase64Encoded") or len(reply["body"]) < _WORTH_IT:
        return reply
    return reply | {
        "headers": reply["headers"] | {"Content-Encoding": "gzip", "Vary": "Accept-Encoding"},
        "body": base64.b64encode(gzip.compress(reply["body"].encode(), 5)).decode(),
        "isBase64Encoded": True,
    }
