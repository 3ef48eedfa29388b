"""A connection that is opened before the second must never cost a call its sure result."""

import asyncio
import socket
from contextlib import suppress
from unittest.mock import patch

import pytest

from shared.outbound import CallFailed, Outbound
from shared.runtime import FireEvent
from shared.store.record import milliseconds
from shared.store.table import Due
from tests.support.api import path_of
from tests.support.clock import NINE
from tests.support.staging import key_of, outcomes


class Listener:
    """An agent that does one step at a time."""

    def __init__(self):
        self.socket = socket.create_server(("127.0.0.1", 0))
        self.socket.settimeout(20)
        self.url = f"http://127.0.0.1:{self.socket.getsockname()[1]}/"
        self.accepted = []

    def accept(self):
        self.accepted.append(connection := self.socket.accept()[0])
        connection.settimeout(20)
        return connection

    def answer(self, connection=None):
        connection = connection or self.accept()
        assert connection.recv(9999).startswith(b"POST / ")
        connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nDone.")


@pytest.fixture
def listener(monkeypatch):
    monkeypatch.setattr("shared.connecting.SPARE_SECONDS", 60)
    made = Listener()
    yield made
    for each in (made.socket, *made.accepted):
        each.close()


async def connected(outbound, listener):
    outbound.connect_ahead([listener.url])
    connection = await asyncio.to_thread(listener.accept)
    await others_done()
    return connection


async def others_done():
    if others := asyncio.all_tasks() - {asyncio.current_task()}:
        await asyncio.wait(others)


async def answered(outbound, listener, connection=None):
    answering = asyncio.get_running_loop().run_in_executor(None, listener.answer, connection)
    reply = await outbound.post(listener.url, b"{}", {})
    await answering
    return reply.text


def with_outbound(story):
    async def run():
        async with Outbound("local") as outbound:
            return await story(outbound)

    return asyncio.run(run())


def test_the_call_goes_on_the_connection_that_was_opened_for_it(listener):
    async def story(outbound):
        return await answered(outbound, listener, await connected(outbound, listener))

    assert with_outbound(story) == "Done."


@pytest.mark.parametrize("noticed", [True, False], ids=["noticed", "while the loop is busy"])
@pytest.mark.parametrize(
    "spoil",
    [socket.socket.close, lambda to: to.sendall(b"HTTP/1.1 408 Timeout\r\n\r\n")],
    ids=["closed", "answered unasked"],
)
def test_a_connection_that_the_agent_spoiled_is_replaced(listener, spoil, noticed):
    async def story(outbound):
        spoil(await connected(outbound, listener))
        for _ in range(5 * noticed):
            await asyncio.sleep(0)
        return await answered(outbound, listener)

    assert with_outbound(story) == "Done."


def test_a_connection_that_nobody_uses_is_soon_closed_with_nothing_sent(listener, monkeypatch):
    monkeypatch.setattr("shared.connecting.SPARE_SECONDS", 0.5)

    async def story(outbound):
        idle = await connected(outbound, listener)
        return await asyncio.to_thread(idle.recv, 1), await answered(outbound, listener)

    assert with_outbound(story) == (b"", "Done.")


def test_a_connection_that_is_still_opening_is_not_waited_for(listener):
    async def story(outbound):
        with patch("aiohappyeyeballs.start_connection", lambda **_: asyncio.Event().wait()):
            outbound.connect_ahead([listener.url])
            await asyncio.sleep(0)
        return await answered(outbound, listener)

    assert with_outbound(story) == "Done."


def test_an_agent_that_comes_up_just_in_time_is_called(listener):
    listener.socket.close()

    async def story(outbound):
        outbound.connect_ahead([listener.url])
        await others_done()
        listener.socket = socket.create_server(("127.0.0.1", int(listener.url[17:-1])))
        return await answered(outbound, listener)

    assert with_outbound(story) == "Done."


def test_an_agent_that_went_down_meanwhile_is_known_not_to_have_been_called(listener):
    async def story(outbound):
        (await connected(outbound, listener)).close()
        listener.socket.close()
        await outbound.post(listener.url, b"{}", {})

    with pytest.raises(CallFailed) as failure:
        with_outbound(story)

    assert failure.value.reason == "unreachable"


@pytest.mark.parametrize("url", ["", "http://\u200d.test/", "http://[::1/", "ftp://127.0.0.1/"])
def test_a_bad_address_holds_up_no_other(listener, url):
    async def story(outbound):
        outbound.connect_ahead([url, listener.url])
        return await answered(outbound, listener)

    assert with_outbound(story) == "Done."


def test_a_pause_after_connecting_sends_nothing(world, api, guild, listener):
    digest = api.routine(api.agent(guild, {"kind": "webhook", "url": listener.url}))

    def pause_once_connected():
        if (NINE - world.clock.now()).total_seconds() < 1:
            listener.accept()
            api.patch(path_of(digest), {"paused": True})

    world.clock.before_wait = pause_once_connected
    world.fire(FireEvent(due=(Due(milliseconds(NINE), key_of(digest)),)))

    [connection] = listener.accepted
    with suppress(ConnectionResetError):
        assert connection.recv(1) == b""
    assert outcomes(api, guild) == []
