"""The connections of outbound calls: checked, capped, used once, and perhaps opened ahead."""

import asyncio
import errno
import select
import socket
from collections import defaultdict, deque
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import aiohttp
from aiohttp.abc import AbstractResolver
from aiohttp.client_reqrep import ConnectionKey
from aiohttp.connector import Connection
from aiohttp.tracing import Trace
from yarl import URL

from shared.rules.addresses import Reach, may_connect

SPARE_SECONDS = 0.9
"""Strict servers give a new connection 1 s to speak, and must not close it just as we do."""
_MOST_WIRE_BYTES = 8 * 1024 * 1024
_PROBE_SECONDS = 60
_may_connect = lru_cache(1024)(may_connect)

_Opening = asyncio.Task[Connection]


class Connector(aiohttp.TCPConnector):
    """Raises PermissionError for an address that is out of reach.

    No connection is kept: it may be closed as we send, and then nobody knows if the call arrived.
    """

    def __init__(self, reach: Reach, resolver: AbstractResolver | None) -> None:
        super().__init__(
            limit=0, force_close=True, resolver=resolver, socket_factory=self._checked_socket
        )
        self._reach: Reach = reach
        self._spares: dict[ConnectionKey, deque[tuple[float, _Opening]]] = defaultdict(deque)

    def open_spares(self, urls: Iterable[URL], timeout: aiohttp.ClientTimeout) -> None:
        """Begin a connection for each. Nothing is sent on it but a TLS handshake."""
        loop = asyncio.get_running_loop()
        stale_at = loop.time() + SPARE_SECONDS
        for url in urls:
            request = aiohttp.ClientRequest("POST", url, loop=loop)
            opening = asyncio.create_task(super().connect(request, [], timeout))
            self._spares[request.connection_key].append((stale_at, opening))
        loop.call_at(stale_at, self.close_spares)

    def close_spares(self) -> None:
        for spares in self._spares.values():
            while spares:
                _discard(spares.popleft()[1])

    async def connect(
        self,
        req: aiohttp.ClientRequest,
        traces: list[Trace],
        timeout: aiohttp.ClientTimeout,  # noqa: ASYNC109
    ) -> Connection:
        # The oldest first, since that is the one that a server with one thread is listening to.
        if spares := self._spares.get(req.connection_key):
            stale_at, opening = spares.popleft()
            if asyncio.get_running_loop().time() < stale_at and _open_and_silent(opening):
                return opening.result()
            _discard(opening)
        return await super().connect(req, traces, timeout)

    def _checked_socket(self, address: aiohttp.AddrInfoType) -> socket.socket:
        family, kind, protocol, _, peer = address
        if not _may_connect(str(peer[0]), self._reach):
            raise PermissionError(errno.EPERM, "Out of reach")
        connection = _CappedSocket(family, kind, protocol)
        # AWS drops a connection that has been silent for 350 s, and an agent may think for longer.
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        if hasattr(socket, "TCP_KEEPIDLE"):
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE, _PROBE_SECONDS)
        return connection


def _open_and_silent(opening: _Opening) -> bool:
    # One that is still opening met a full backlog, perhaps. All such would try again at once.
    if not opening.done() or opening.exception():
        return False
    protocol, transport = opening.result().protocol, opening.result().transport
    if protocol is None or not transport or transport.is_closing() or protocol.should_close:
        return False
    # A busy event loop may not yet have seen a close that has arrived.
    arrived = select.poll()
    arrived.register(transport.get_extra_info("socket"), select.POLLIN)
    return not arrived.poll(0)


def _discard(opening: _Opening) -> None:
    if not opening.cancel() and not opening.cancelled() and not opening.exception():
        opening.result().close()


class _CappedSocket(socket.socket):
    """Ends a flood that never becomes a body, such as one `100 Continue` after another."""

    _received = 0

    def recv(self, *arguments: Any) -> bytes:
        data = super().recv(*arguments)
        self._count(len(data))
        return data

    def recv_into(self, *arguments: Any, **named: Any) -> int:
        size = super().recv_into(*arguments, **named)
        self._count(size)
        return size

    def _count(self, size: int) -> None:
        self._received += size
        if self._received > _MOST_WIRE_BYTES:
            raise ConnectionAbortedError
