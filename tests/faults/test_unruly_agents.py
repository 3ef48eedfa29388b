"""An agent that hangs, drips, floods or redirects harms its own run alone."""

import re
import zlib
from datetime import UTC, datetime, timedelta
from itertools import repeat
from pathlib import Path

import pytest

from tests.support.clock import NINE, iso
from tests.support.endpoint import Answer
from tests.support.server import eventually

OK = b"HTTP/1.1 200 OK\r\n"
MEGABYTE = b"x" * 2**20
FLOODED = ("failed", "bad-reply")
BROKEN = ("failed", "outcome-unknown")


def gigabytes_in_gzip():
    """4 GB in 4 MB."""
    packer = zlib.compressobj(wbits=31)
    yield packer.compress(MEGABYTE) + packer.flush(zlib.Z_FULL_FLUSH)
    yield (packer.compress(MEGABYTE) + packer.flush(zlib.Z_FULL_FLUSH)) * 4096


SLOW = {
    "hangs": (b"", repeat(b"")),
    "drips a header": (OK + b"X-Slow: ", repeat(b"x")),
    "drips its body": (OK + b"Content-Length: 100000\r\n\r\n", repeat(b"x")),
}
FLOODS = {
    "declares 4 GB": (OK + b"Content-Length: 4294967296\r\n\r\n", MEGABYTE, FLOODED),
    "never ends": (OK + b"\r\n", MEGABYTE, FLOODED),
    "chunks": (OK + b"Transfer-Encoding: chunked\r\n\r\n", b"1\r\nx\r\n" * 100_000, FLOODED),
    "one endless header": (OK + b"X-Long: ", MEGABYTE, BROKEN),
    "endless headers": (OK, b"X-More: x\r\n" * 100_000, BROKEN),
    "endless continues": (b"", b"HTTP/1.1 100 Continue\r\n\r\n" * 40_000, BROKEN),
}


@pytest.fixture
def unruly(endpoint, inbox):
    """Each agent does as the end of its address says. Gives how many bytes each one sent."""
    sent = {}

    def send(call, name, head, parts, pause=0):
        sent[name] = call.connection.wfile.write(head)
        for part in parts:
            sent[name] += call.connection.wfile.write(part)
            if endpoint.closing.wait(pause):
                return

    def answer(call):
        name = call.path.strip("/").replace("-", " ")
        if name in SLOW:
            return send(call, name, *SLOW[name], pause=0.05)
        if name in FLOODS:
            return send(call, name, FLOODS[name][0], repeat(FLOODS[name][1], 4096))
        if name == "gzip":
            return send(call, name, OK + b"Content-Encoding: gzip\r\n\r\n", gigabytes_in_gzip())
        return Answer(307, headers={"Location": inbox.url}) if name == "redirects" else Answer()

    endpoint.usual = answer
    return sent


def wake_together(api, endpoint, names, timing):
    """Returns a way to read each one's outcome."""
    guild, agents = api.guild(), {}
    for name in names:
        runner = {"kind": "webhook", "url": f"{endpoint.url}/{name.replace(' ', '-')}"}
        agents[name] = api.agent(guild, runner, name)
    at = iso(timing())
    name_of = {api.routine(agent, at=at)["id"]: name for name, agent in agents.items()}
    return lambda: {
        name_of[run["schedule_id"]]: (run["status"], run["reason"]) for run in api.runs(guild)
    }


def peak_megabytes(server):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1024


@pytest.mark.skipif(not Path("/proc/self").exists(), reason="The memory is read from /proc.")
def test_the_others_finish_while_they_go_on(server, endpoint, inbox, unruly):
    expected = (
        dict.fromkeys(SLOW, ("running", None))
        | {name: outcome for name, (_, _, outcome) in FLOODS.items()}
        | {"gzip": FLOODED, "redirects": ("failed", "agent-error"), "behaves": ("succeeded", None)}
    )

    def soon():
        return datetime.now(UTC).replace(microsecond=0) + timedelta(seconds=4)

    outcomes = wake_together(server.start().api, endpoint, expected, soon)
    before = peak_megabytes(server)
    eventually(
        lambda: (
            sum(bool(why) or how == "succeeded" for how, why in outcomes().values())
            >= len(expected) - len(SLOW)
        )
    )

    assert outcomes() == expected
    assert inbox.calls == []
    assert max(unruly.values()) < 64 * 2**20
    assert peak_megabytes(server) < before + 100


def test_bytes_that_keep_coming_do_not_put_off_the_limit(world, api, endpoint, unruly, monkeypatch):
    monkeypatch.setattr("functions.fire.calling.LONGEST_WAIT", timedelta(seconds=0.5))
    outcomes = wake_together(api, endpoint, SLOW, lambda: NINE)

    world.run_until(NINE)

    assert outcomes() == dict.fromkeys(SLOW, ("failed", "time-limit"))
