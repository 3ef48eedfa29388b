"""Our outbound rules, for the libraries that make their calls with httpx2."""

from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import AsyncExitStack, contextmanager
from http import HTTPStatus

import aiohttp
import httpx2

from shared.outbound import CallFailed, Outbound, chunks_of
from shared.rules.runs import Reason

# aiohttp frames and decompresses, and the cap is on what that gives.
_FRAMING = {
    *("host", "connection", "accept-encoding"),
    *("content-length", "content-encoding", "transfer-encoding"),
}


class Transport(httpx2.AsyncBaseTransport):
    """Keeps what became of the latest POST, which each library would report in its own way."""

    def __init__(self, outbound: Outbound) -> None:
        self._outbound = outbound
        self.failure: CallFailed | None = None
        self.status: int | None = None

    def client(self, headers: Mapping[str, str] | None = None) -> httpx2.AsyncClient:
        return httpx2.AsyncClient(transport=self, headers=headers, timeout=None, trust_env=False)

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        if request.method == "POST":
            self.failure = self.status = None
        call = self._outbound.request(
            request.method, str(request.url), await request.aread(), _unframed(request.headers)
        )
        async with AsyncExitStack() as stack:
            with self.noting(request):
                response = await stack.enter_async_context(call)
                if HTTPStatus.MULTIPLE_CHOICES <= response.status < HTTPStatus.BAD_REQUEST:
                    detail = f"It redirected with {response.status}. Give its final address."
                    raise CallFailed(Reason.BAD_REPLY, detail)
            if request.method == "POST":
                self.status = response.status
            headers = [
                (name, value)
                for name, value in response.raw_headers
                if name.lower().decode("latin-1") not in _FRAMING
            ]
            body = _Body(self, request, response, stack.pop_all())
            return httpx2.Response(response.status, headers=headers, stream=body)

    @contextmanager
    def noting(self, request: httpx2.Request) -> Iterator[None]:
        try:
            yield
        except CallFailed as error:
            if request.method == "POST":
                self.failure = error
            raise httpx2.NetworkError(error.detail, request=request) from error


class _Body(httpx2.AsyncByteStream):
    def __init__(
        self,
        transport: Transport,
        request: httpx2.Request,
        response: aiohttp.ClientResponse,
        held: AsyncExitStack,
    ) -> None:
        self._transport, self._request, self._response = transport, request, response
        self._held = held

    async def __aiter__(self) -> AsyncIterator[bytes]:
        with self._transport.noting(self._request):
            async for chunk in chunks_of(self._response):
                yield chunk

    async def aclose(self) -> None:
        await self._held.aclose()


def _unframed(headers: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in headers.items() if name.lower() not in _FRAMING}
