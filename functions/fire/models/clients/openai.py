"""OpenAI, and any server that speaks its Chat Completions."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

# The client would import its resources at the first request, holding up every other run.
import openai.resources.chat
from pydantic_ai.models import Model
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.profiles.openai import OpenAIModelProfile
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

from functions.fire.models.clients.keyed import http_client, key_of
from shared.outbound_httpx import Transport
from shared.rules.runners import ModelRunner

# Every compatible server knows the older name of the limit, and not all know the newer.
_COMPATIBLE = OpenAIModelProfile(openai_chat_supports_max_completion_tokens=False)


@asynccontextmanager
async def model(runner: ModelRunner, name: str, transport: Transport) -> AsyncIterator[Model]:
    url = (runner.base_url or "https://api.openai.com/v1").rstrip("/")
    async with http_client(runner, transport) as http:
        client = openai.AsyncOpenAI(
            base_url=url.removesuffix("/chat/completions"),
            api_key=key_of(runner),
            http_client=http,
            max_retries=0,
        )
        yield OpenAIChatModel(
            name,
            provider=OpenAIProvider(openai_client=client)
            if runner.provider
            else OpenAICompatibleProvider("self-hosted", openai_client=client, profile=_COMPATIBLE),
        )
