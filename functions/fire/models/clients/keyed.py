"""The HTTP client of a provider that takes a key."""

import httpx2

from shared.outbound_httpx import Transport
from shared.rules.runners import ModelRunner

_PASSED_ON = {"accept", "content-type", "user-agent", "anthropic-version", "anthropic-beta"}


def key_of(runner: ModelRunner) -> str:
    """Given none, a provider's client would look for one in our own environment."""
    return runner.api_key or "none"


def http_client(runner: ModelRunner, transport: Transport) -> httpx2.AsyncClient:
    """Those clients also take headers from our environment, which no agent's server may see."""
    ours = {"authorization": f"Bearer {key_of(runner)}", "x-api-key": key_of(runner)}

    async def keep_to_ours(request: httpx2.Request) -> None:
        request.headers = httpx2.Headers(
            {
                name: ours.get(name, value)
                for name, value in request.headers.items()
                if name in _PASSED_ON or name in ours
            }
        )

    client = transport.client()
    client.event_hooks = {"request": [keep_to_ours]}
    return client
