"""Every HTTP call to an address that a user gave."""

import errno
import socket
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from typing import Self

import aiohttp
from aiohttp.abc import AbstractResolver

from shared.rules.addresses import Reach, check_url, may_connect
from shared.rules.errors import Invalid
from shared.rules.runs import Reason

MOST_REPLY_BYTES = 1024 * 1024
_CONNECT_SECONDS = 10
_REFUSED = "Its address is one that this deployment may not call."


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
        self._session = aiohttp.ClientSession(
            # A kept connection may be closed as we send, and then nobody knows if the call arrived.
            connector=aiohttp.TCPConnector(
                limit=0, force_close=True, resolver=resolver, socket_factory=self._checked_socket
            ),
            timeout=aiohttp.ClientTimeout(connect=_CONNECT_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"User-Agent": "Routines", "Content-Type": "application/json"},
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()

    async def post(self, url: str, body: bytes, headers: Mapping[str, str]) -> Reply:
        try:
            check_url(url, self._reach, "url")
            call = self._session.post(url, data=body, headers=headers, allow_redirects=False)
            async with call as response:
                return Reply(response.status, response.headers, await _text(response))
        except (Invalid, aiohttp.InvalidURL, UnicodeError):
            raise CallFailed(Reason.ADDRESS_REFUSED, _REFUSED) from None
        except aiohttp.ClientConnectorError as error:
            if error.os_error.errno == errno.EPERM:
                raise CallFailed(Reason.ADDRESS_REFUSED, _REFUSED) from None
            detail = f"Could not connect to {error.host}:{error.port}: {_cause(error.os_error)}."
            raise CallFailed(Reason.UNREACHABLE, detail) from None
        except aiohttp.ConnectionTimeoutError:
            detail = f"Could not connect within {_CONNECT_SECONDS} s."
            raise CallFailed(Reason.UNREACHABLE, detail) from None
        except (aiohttp.ClientError, OSError) as error:
            detail = (
                f"The connection broke ({type(error).__name__}), perhaps after the call arrived."
            )
            raise CallFailed(Reason.OUTCOME_UNKNOWN, detail) from None

    def _checked_socket(self, address: aiohttp.AddrInfoType) -> socket.socket:
        family, kind, protocol, _, peer = address
        if not may_connect(str(peer[0]), self._reach):
            raise PermissionError(errno.EPERM, _REFUSED)
        return socket.socket(family, kind, protocol)


async def _text(response: aiohttp.ClientResponse) -> str:
    data = bytearray()
    async for chunk in response.content.iter_any():
        data += chunk
        if len(data) > MOST_REPLY_BYTES:
            raise CallFailed(Reason.BAD_REPLY, "The reply is over 1 MB. Answer with less.")
    return data.decode(response.get_encoding() if response.charset else "utf-8-sig", "replace")


def _cause(error: OSError) -> str:
    return (
        "connection refused" if error.errno == errno.ECONNREFUSED else str(error.strerror or error)
    )
