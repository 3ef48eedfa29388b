"""Bedrock's Converse API, with the deployment's own role."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import anyio.to_thread
from botocore.exceptions import BotoCoreError
from pydantic_ai.models import Model
from pydantic_ai.models.bedrock import BedrockConverseModel
from pydantic_ai.providers.bedrock import BedrockProvider

from functions.fire import aws
from shared.outbound_httpx import Transport
from shared.rules.runners import ModelRunner
from shared.runtime import SLICE


@asynccontextmanager
async def model(runner: ModelRunner, name: str, transport: Transport) -> AsyncIterator[Model]:
    try:
        client = await asyncio.to_thread(aws.client, "bedrock-runtime", runner.region)
    except BotoCoreError as error:
        raise aws.unsigned(error) from None
    # The library holds a thread for each request, and by default has only forty.
    anyio.to_thread.current_default_thread_limiter().total_tokens = SLICE
    async with aws.sending():
        yield BedrockConverseModel(name, provider=BedrockProvider(bedrock_client=client))
