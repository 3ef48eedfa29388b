"""One request to a model, through its provider's own client with that client's retries off."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from datetime import timedelta
from http import HTTPStatus

from botocore.exceptions import BotoCoreError
from pydantic_ai.direct import model_request
from pydantic_ai.exceptions import ContentFilterError, ModelHTTPError
from pydantic_ai.messages import ModelMessage, ModelResponse
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from functions.fire import aws
from functions.fire.importing import imported
from shared.credentials import hidden
from shared.outbound import CallFailed, Outbound
from shared.outbound_httpx import Transport
from shared.rules.runners import ModelRunner, split_model
from shared.rules.runs import Reason

FILTERED = "The provider's content filter stopped the reply."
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
        cure = " Check base_url, which often ends in /v1." if self._runner.base_url else ""
        if isinstance(error, ModelHTTPError):
            said = " ".join(hidden(self._runner.credentials, _message_in(error.body)).split())
            if error.status_code == HTTPStatus.UNAUTHORIZED:
                # What they say then quotes a part of the key.
                said = "Check the runner's api_key."
            elif error.status_code == HTTPStatus.NOT_FOUND:
                said = f"{said[:300].rstrip('.')}. Check the model's name.{cure}".lstrip(". ")
            detail = f"The model's provider answered {error.status_code}. {said[:400]}".strip()
            if error.status_code in _OVERLOADED:
                return Overloaded(detail, error.retry_after)
            return CallFailed(Reason.PROVIDER_ERROR, detail)
        if isinstance(error, ContentFilterError):
            return CallFailed(Reason.PROVIDER_ERROR, FILTERED)
        if isinstance(error, BotoCoreError):
            return aws.unsigned(error)
        detail = f"The model's reply could not be read ({type(error).__name__})."
        return CallFailed(Reason.BAD_REPLY, detail + cure)


@asynccontextmanager
async def connected(
    runner: ModelRunner, model: str | None, outbound: Outbound
) -> AsyncIterator[Provider]:
    """A provider's library is imported only when a run needs it."""
    client = await imported(f"functions.fire.models.clients.{runner.provider or 'openai'}")
    transport = Transport(outbound)
    async with client.model(runner, split_model(model or runner.model)[1], transport) as made:
        yield Provider(runner, made, transport)


def _message_in(body: object) -> str:
    """Each provider wraps its sentence differently."""
    if not isinstance(body, dict):
        return str(body or "")
    inner = (body[key] for key in ("message", "Message", "error", "Error", "detail") if key in body)
    return _message_in(next(inner, None))
