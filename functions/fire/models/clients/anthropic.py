"""Anthropic's Messages API."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

# The client would import its resources at the first request, holding up every other run.
import anthropic.resources.beta
from pydantic_ai.models import Model
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.providers.anthropic import AnthropicProvider

from functions.fire.models.clients.keyed import http_client, key_of
from shared.outbound_httpx import Transport
from shared.rules.runners import ModelRunner


@asynccontextmanager
async def model(runner: ModelRunner, name: str, transport: Transport) -> AsyncIterator[Model]:
    url = (runner.base_url or "https://api.anthropic.com").rstrip("/")
    async with http_client(runner, transport) as http:
        client = anthropic.AsyncAnthropic(
            base_url=url.removesuffix("/messages").removesuffix("/v1"),
            api_key=key_of(runner),
            http_client=http,
            max_retries=0,
            # Left at its default, the client refuses to ask for a long reply without streaming.
            timeout=runner.step_timeout + 0.5,
        )
        yield AnthropicModel(name, provider=AnthropicProvider(anthropic_client=client))
