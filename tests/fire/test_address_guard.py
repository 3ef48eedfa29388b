"""No test here opens a socket to anything but its own endpoint."""

import asyncio
import socket

import pytest
from aiohttp.abc import AbstractResolver

from shared.outbound import CallFailed, Outbound
from shared.rules.addresses import check_url, may_connect
from shared.rules.errors import Invalid


class ToLoopback(AbstractResolver):
    async def resolve(self, host, port=0, family=socket.AF_INET):
        where = {"hostname": host, "host": "127.0.0.1", "port": port}
        return [where | {"family": socket.AF_INET, "proto": 0, "flags": 0}]

    async def close(self):
        pass


def post(reach, url, *, ahead):
    async def call():
        async with Outbound(reach, ToLoopback()) as outbound:
            if ahead:
                outbound.connect_ahead([url])
            return await outbound.post(url, b"{}", {})

    return asyncio.run(call())


@pytest.mark.parametrize(
    ("address", "deployed", "local"),
    [
        ("93.184.216.34", True, True),
        ("127.0.0.1", False, True),
        ("::1", False, True),
        ("10.0.0.7", False, True),
        ("::ffff:192.168.0.1", False, True),
        ("64:ff9b::a00:7", False, True),
        ("169.254.1.1", False, False),
        ("::ffff:169.254.1.1", False, False),
        ("fe80::1", False, False),
        ("0.0.0.0", False, False),
    ],
)
def test_which_addresses_may_be_called(address, deployed, local):
    assert (may_connect(address, "public"), may_connect(address, "local")) == (deployed, local)


@pytest.mark.parametrize(
    "url",
    ["http://agent.example/", "https://localhost/", "https://u:p@agent.example/", "agent.example"],
)
def test_an_address_that_is_sure_to_fail_is_refused_at_save(url):
    with pytest.raises(Invalid, match=r"^runner\.url: "):
        check_url(url, "public", "runner.url")


@pytest.mark.parametrize("ahead", [False, True])
def test_a_name_is_judged_by_the_address_it_resolves_to(endpoint, ahead):
    port = endpoint.url.rpartition(":")[2]

    with pytest.raises(CallFailed) as refusal:
        post("public", f"https://agent.example:{port}/", ahead=ahead)

    assert refusal.value.reason == "address-refused"
    assert post("local", f"http://agent.example:{port}/", ahead=ahead).text == "Done."
    assert len(endpoint.calls) == 1
