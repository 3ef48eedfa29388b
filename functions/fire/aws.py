"""Calls to agents and models on AWS. boto3 builds and signs each, and `Outbound` sends it.

So a call is sent once, can be hung up on, and is known not to have arrived when that is so.
"""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from contextvars import ContextVar
from dataclasses import replace
from functools import cache, partial
from http import HTTPStatus
from types import SimpleNamespace
from typing import Any

import boto3
from botocore.awsrequest import AWSPreparedRequest, AWSResponse
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from shared.outbound import CallFailed, Outbound, Reply
from shared.rules.runs import Reason

_send: ContextVar[Callable[[AWSPreparedRequest], AWSResponse]] = ContextVar("send")
_making = threading.Lock()
_NOT_YET = {
    "CodeArtifactUserPendingException",
    "EC2ThrottledException",
    "ENINotReadyException",
    "ResourceConflictException",
    "ResourceNotReadyException",
    "RetryableConflictException",
    "ServiceQuotaExceededException",
    "SnapStartNotReadyException",
}
"""The target did not run, and soon may: a function that was idle for weeks wakes like this."""


class _Signed(Exception):
    def __init__(self, request: AWSPreparedRequest) -> None:
        self.request = request


def client(service: str, region: str | None) -> Any:
    """Blocks. Call it by way of `call`, or within `sending`."""
    with _making:
        return _client(service, region)


async def call(service: str, region: str, operation: str, **parameters: object) -> Reply:
    """AWS's reply as it came. No thread is held while it is waited for."""

    def sign() -> AWSPreparedRequest:
        _send.set(_keep)
        try:
            getattr(client(service, region), operation)(**parameters)
        except _Signed as signed:
            return signed.request
        except (BotoCoreError, ClientError) as error:
            raise unsigned(error) from None
        raise AssertionError(f"{operation} was not sent through us.")

    request = await asyncio.to_thread(sign)
    async with _outbound() as outbound:
        return _as_a_webhook_would(await _post(outbound, request))


@asynccontextmanager
async def sending() -> AsyncIterator[None]:
    """For a library that calls a client from threads. Leaving this hangs up, which frees them."""
    async with _outbound() as outbound:
        token = _send.set(partial(_from_thread, outbound, asyncio.get_running_loop()))
        try:
            yield
        finally:
            _send.reset(token)


def unsigned(error: Exception) -> CallFailed:
    detail = f"The call to AWS could not be made: {error}. Check the AWS credentials and region."
    return CallFailed(Reason.PROVIDER_ERROR, detail)


@cache
def _client(service: Any, region: str | None) -> Any:
    config = Config(retries={"total_max_attempts": 1})
    made = boto3.Session().client(service, region_name=region, config=config)
    made.meta.events.register_last("before-send", lambda request, **_: _send.get()(request))
    return made


def _outbound() -> Outbound:
    # The address is AWS's or the deployment's own setting, never a user's, and may be private.
    return Outbound("local")


def _as_a_webhook_would(reply: Reply) -> Reply:
    """AWS's own errors go by their names, since its statuses say little of what to do next."""
    if reply.ok or not (error := reply.headers.get("X-Amzn-ErrorType", "").partition(":")[0]):
        return reply
    if error in _NOT_YET:
        return replace(reply, status=HTTPStatus.SERVICE_UNAVAILABLE)
    if reply.status == HTTPStatus.INTERNAL_SERVER_ERROR:
        detail = f"AWS failed with {error}, perhaps after the agent got the wake-up."
        raise CallFailed(Reason.OUTCOME_UNKNOWN, detail)
    if reply.status == HTTPStatus.BAD_GATEWAY:
        raise CallFailed(Reason.AGENT_ERROR, f"AWS could not start the agent: {error}.")
    return reply


def _keep(request: AWSPreparedRequest) -> AWSResponse:
    raise _Signed(request)


def _from_thread(
    outbound: Outbound, loop: asyncio.AbstractEventLoop, request: AWSPreparedRequest
) -> AWSResponse:
    reply = asyncio.run_coroutine_threadsafe(_post(outbound, request), loop).result()
    body: Any = SimpleNamespace(stream=lambda: [reply.text.encode()])
    headers: Any = reply.headers
    return AWSResponse(request.url, reply.status, headers, body)


async def _post(outbound: Outbound, request: AWSPreparedRequest) -> Reply:
    given: Any = request.headers
    headers = {
        name: value.decode() if isinstance(value, bytes) else value for name, value in given.items()
    }
    body = request.body if isinstance(request.body, bytes) else b""
    return await outbound.post(request.url, body, headers, exact=True)
