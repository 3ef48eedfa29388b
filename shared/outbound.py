"""Every HTTP call to an address that a user gave."""

import errno
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from functools import lru_cache
from http import HTTPStatus
from typing import Self

import aiohttp
from aiohttp.abc import AbstractResolver
from yarl import URL

from shared.connecting import Connector
from shared.rules.addresses import Reach, check_url
from shared.rules.errors import Invalid
from shared.rules.runs import Reason

MOST_REPLY_BYTES = 1024 * 1024
_CONNECT_SECONDS = 10
_REFUSED = "Its address is one that this deployment may not call."
# Parsing an address costs more than signing a request, and a herd's agents share few hosts.
_check_url = lru_cache(1024)(check_url)


class CallFailed(Exception):
    """`reason` is UNREACHABLE only if the request cannot have arrived."""

    def __init__(self, reason: Reason, detail: str) -> None:
        super().__init__(detail)
        self.reason = reason
        self.detail = detail


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Mapping[str, str]
    text: str

    @property
    def ok(self) -> bool:
        return HTTPStatus.OK <= self.status < HTTPStatus.MULTIPLE_CHOICES

    def retry_after(self, now: datetime) -> timedelta | None:
        asked = self.headers.get("Retry-After", "").strip()
        try:
            if asked.isdecimal():
                return timedelta(seconds=min(int(asked), 10**8))
            when = parsedate_to_datetime(asked)
        except ValueError:
            return None
        return when.replace(tzinfo=when.tzinfo or UTC) - now


class Outbound:
    """Follows no redirect, caps what it reads, and checks each address that it connects to.

    The caller sets the time limit.
    """

    def __init__(self, reach: Reach, resolver: AbstractResolver | None = None) -> None:
        self._reach: Reach = reach
        self._connector = Connector(reach, resolver)
        self._session = aiohttp.ClientSession(
            connector=self._connector,
            timeout=aiohttp.ClientTimeout(connect=_CONNECT_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"User-Agent": "Routines", "Content-Type": "application/json"},
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self._connector.close_spares()
        await self._session.close()

    def connect_ahead(self, urls: Iterable[str]) -> None:
        """For calls that will be made in a moment. What fails here is left for them to find."""
        self._connector.open_spares(filter(None, map(self._callable, urls)), self._session.timeout)

    async def post(
        self, url: str, body: bytes, headers: Mapping[str, str], *, exact: bool = False
    ) -> Reply:
        async with self.request("POST", url, body, headers, exact=exact) as response:
            data = b"".join([chunk async for chunk in chunks_of(response)])
            text = data.decode(
                response.get_encoding() if response.charset else "utf-8-sig", "replace"
            )
            return Reply(response.status, response.headers, text)

    @asynccontextmanager
    async def request(
        self, method: str, url: str, body: bytes, headers: Mapping[str, str], *, exact: bool = False
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        """Read its body with `chunks_of`. An `exact` address keeps its escapes."""
        with _as_call_failed():
            _check_url(url, self._reach, "url")
            response = await self._session.request(
                method,
                URL(url, encoded=True) if exact else url,
                data=body or None,
                headers=headers,
                allow_redirects=False,
            )
        async with response:
            yield response

    def _callable(self, url: str) -> URL | None:
        try:
            _check_url(url, self._reach, "url")
            return URL(url)
        except (Invalid, ValueError):
            return None


async def chunks_of(response: aiohttp.ClientResponse) -> AsyncIterator[bytes]:
    size = 0
    with _as_call_failed():
        async for chunk in response.content.iter_any():
            if (size := size + len(chunk)) > MOST_REPLY_BYTES:
                raise CallFailed(Reason.BAD_REPLY, "The reply is over 1 MB. Answer with less.")
            yield chunk


@contextmanager
def _as_call_failed() -> Iterator[None]:
    try:
        yield
    except aiohttp.ClientConnectorError as error:
        # By its type: a TLS failure has the same number as EPERM.
        if isinstance(error.os_error, PermissionError):
            raise CallFailed(Reason.ADDRESS_REFUSED, _REFUSED) from None
        detail = f"Could not connect to {error.host}:{error.port}: {_cause(error.os_error)}."
        raise CallFailed(Reason.UNREACHABLE, detail) from None
    except aiohttp.ConnectionTimeoutError:
        detail = f"Could not connect within {_CONNECT_SECONDS} s."
        raise CallFailed(Reason.UNREACHABLE, detail) from None
    except (Invalid, aiohttp.InvalidURL, UnicodeError):
        raise CallFailed(Reason.ADDRESS_REFUSED, _REFUSED) from None
    except (aiohttp.ClientError, OSError) as error:
        detail = f"The connection broke ({type(error).__name__}), perhaps after the call arrived."
        raise CallFailed(Reason.OUTCOME_UNKNOWN, detail) from None


def _cause(error: OSError) -> str:
    return (
        "connection refused" if error.errno == errno.ECONNREFUSED else str(error.strerror or error)
    )
