"""What API Gateway does for the api function, done with aiohttp."""

import asyncio
import base64
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from aiohttp import web

from functions.api import handler as api
from functions.api.replies import Reply
from functions.api.requests import MOST_BODY_BYTES
from shared.runtime import Runtime

_THREADS = 64
_BODY_SECONDS = 30


def gateway(rt: Runtime) -> web.ServerRunner:
    threads = ThreadPoolExecutor(_THREADS, "api")

    async def answer(request: web.BaseRequest) -> web.StreamResponse:
        if request.headers.get("Expect", "").lower() == "100-continue":
            await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        event = _event(request, await _body(request))
        return _response(
            await asyncio.get_running_loop().run_in_executor(threads, api.handle, rt, event)
        )

    return web.ServerRunner(web.Server(answer, access_log=None), shutdown_timeout=2)


async def _body(request: web.BaseRequest) -> bytes:
    """At most one byte over the limit, which is enough for the function to refuse it."""
    try:
        async with asyncio.timeout(_BODY_SECONDS):
            return await request.content.readexactly(MOST_BODY_BYTES + 1)
    except asyncio.IncompleteReadError as whole:
        return whole.partial
    except TimeoutError:
        raise web.HTTPRequestTimeout from None
    except (web.RequestPayloadError, ConnectionError):
        raise web.HTTPBadRequest from None


def _event(request: web.BaseRequest, body: bytes) -> dict[str, Any]:
    headers = {name.lower(): ",".join(request.headers.getall(name)) for name in request.headers}
    cookies = headers.pop("cookie", "")
    return {
        "version": "2.0",
        "routeKey": "$default",
        "rawPath": request.rel_url.raw_path,
        "rawQueryString": request.rel_url.raw_query_string,
        "queryStringParameters": {
            name: ",".join(request.query.getall(name)) for name in request.query
        },
        "headers": headers,
        "cookies": [cookie.strip() for cookie in cookies.split(";") if cookie],
        "requestContext": {
            "stage": "$default",
            "http": {"method": request.method, "path": request.path, "sourceIp": request.remote},
        },
        "body": base64.b64encode(body).decode(),
        "isBase64Encoded": True,
    }


def _response(reply: Reply) -> web.Response:
    text = reply.get("body") or ""
    body = base64.b64decode(text) if reply.get("isBase64Encoded") else text.encode()
    cookies = [("Set-Cookie", cookie) for cookie in reply.get("cookies") or ()]
    return web.Response(
        status=reply["statusCode"], headers=[*reply["headers"].items(), *cookies], body=body
    )
