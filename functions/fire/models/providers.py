"""One request to a model, through its provider's own client with that client's retries off."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import timedelta
from http import HTTPStatus
from typing import Any

import anyio.to_thread
from pydantic_ai.direct import model_request
from pydantic_ai.exceptions import ContentFilterError, ModelHTTPError
from pydantic_ai.messages import ModelMessage, ModelResponse
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from shared.credentials import hidden
from shared.outbound import CallFailed, Outbound
from shared.outbound_httpx import Transport
from shared.rules.runners import ModelRunner, split_model
from shared.rules.runs import Reason
from shared.runtime import SLICE

_NO_KEY = "none"
"""Given none, a client would send the key in our own environment to the agent's address."""
_OVERLOADED = (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE, 529)


class Overloaded(CallFailed):
    def __init__(self, detail: str, retry_after: float | None) -> None:
        super().__init__(Reason.OVERLOADED, detail)
        self.retry_after = timedelta(seconds=min(retry_after, 10**8)) if retry_after else None


class Provider:
    """Whatever goes wrong is a `CallFailed` with no key in it."""

    def __init__(self, runner: ModelRunner, model: Model, transport: Transport) -> None:
        self._runner, self._model, self._transport = runner, model, transport

    async def ask(
        self, messages: Sequence[ModelMessage], tools: list[ToolDefinition], most_tokens: int
    ) -> ModelResponse:
        limit = asyncio.timeout(self._runner.step_timeout)
        try:
            async with limit:
                return await model_request(
                    self._model,
                    messages,
                    model_settings=ModelSettings(max_tokens=most_tokens),
                    model_request_parameters=ModelRequestParameters(function_tools=tools),
                )
        except Exception as error:
            if limit.expired():
                seconds = self._runner.step_timeout
                detail = f"The model did not answer within {seconds} s, the runner's step_timeout."
                raise CallFailed(Reason.TIME_LIMIT, detail) from None
            raise self._explained(error) from None

    def _explained(self, error: Exception) -> CallFailed:
        if failure := error if isinstance(error, CallFailed) else self._transport.failure:
            return CallFailed(failure.reason, f"The model's provider failed. {failure.detail}")
        if isinstance(error, ModelHTTPError):
            said = " ".join(hidden(self._runner.credentials, _message_in(error.body)).split())
            if error.status_code == HTTPStatus.UNAUTHORIZED:
                # What they say then quotes a part of the key.
                said = "Check the runner's api_key."
            detail = f"The model's provider answered {error.status_code}. {said[:400]}".strip()
            if error.status_code in _OVERLOADED:
                return Overloaded(detail, error.retry_after)
            return CallFailed(Reason.PROVIDER_ERROR, detail)
        if isinstance(error, ContentFilterError):
            return CallFailed(Reason.PROVIDER_ERROR, FILTERED)
        if type(error).__module__.startswith("botocore.exceptions"):
            return _unsigned(error)
        detail = f"The model's reply could not be read ({type(error).__name__})."
        cure = " Check base_url, which often ends in /v1." if self._runner.base_url else ""
        return CallFailed(Reason.BAD_REPLY, detail + cure)


FILTERED = "The provider's content filter stopped the reply."


@asynccontextmanager
async def connected(
    runner: ModelRunner, model: str | None, outbound: Outbound
) -> AsyncIterator[Provider]:
    """Each provider's library is imported, on a thread, only when a run needs it."""
    transport, name = Transport(outbound), split_model(model or runner.model)[1]
    async with AsyncExitStack() as stack:
        if runner.provider == "bedrock":
            made = await asyncio.to_thread(_bedrock, runner, name)
            from functions.fire import aws

            # The library holds a thread for each request, and by default only forty.
            anyio.to_thread.current_default_thread_limiter().total_tokens = SLICE
            await stack.enter_async_context(aws.sending())
        else:
            make = _anthropic if runner.provider == "anthropic" else _openai
            http = await stack.enter_async_context(transport.client())
            made = await asyncio.to_thread(make, runner, name, http)
        yield Provider(runner, made, transport)


def _openai(runner: ModelRunner, name: str, http: Any) -> Model:
    from openai import AsyncOpenAI
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.openai import OpenAIProvider
    from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

    client = AsyncOpenAI(
        base_url=runner.base_url or "https://api.openai.com/v1",
        api_key=runner.api_key or _NO_KEY,
        http_client=http,
        max_retries=0,
    )
    if runner.provider:
        return OpenAIChatModel(name, provider=OpenAIProvider(openai_client=client))
    # Every compatible server knows the older name of the limit, and not all the newer.
    profile = OpenAIModelProfile(openai_chat_supports_max_completion_tokens=False)
    provider = OpenAICompatibleProvider("self-hosted", openai_client=client, profile=profile)
    return OpenAIChatModel(name, provider=provider)


def _anthropic(runner: ModelRunner, name: str, http: Any) -> Model:
    from anthropic import AsyncAnthropic
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    client = AsyncAnthropic(
        base_url=(runner.base_url or "https://api.anthropic.com").rstrip("/").removesuffix("/v1"),
        api_key=runner.api_key or _NO_KEY,
        http_client=http,
        max_retries=0,
        # Left at its default, the client refuses to ask for a long reply without streaming.
        timeout=runner.step_timeout + 1,
    )
    return AnthropicModel(name, provider=AnthropicProvider(anthropic_client=client))


def _bedrock(runner: ModelRunner, name: str) -> Model:
    from botocore.exceptions import BotoCoreError
    from pydantic_ai.models.bedrock import BedrockConverseModel
    from pydantic_ai.providers.bedrock import BedrockProvider

    from functions.fire import aws

    try:
        client = aws.client("bedrock-runtime", runner.region)
    except BotoCoreError as error:
        raise aws.unsigned(error) from None
    return BedrockConverseModel(name, provider=BedrockProvider(bedrock_client=client))


def _unsigned(error: Exception) -> CallFailed:
    from functions.fire import aws

    return aws.unsigned(error)


def _message_in(body: object) -> str:
    """Each provider wraps its sentence differently."""
    if not isinstance(body, dict):
        return str(body or "")
    inner = (body[key] for key in ("message", "Message", "error", "Error", "detail") if key in body)
    return _message_in(next(inner, None))
