"""The overview, the calendar and the totals of a large guild, through HTTP on `routines serve`."""

import tempfile
from datetime import timedelta
from pathlib import Path

from bench.support.figures import figure, milliseconds_of, percentile
from bench.support.filling import fill, world_in
from tests.support.server import Server

_TIMES = 60


def run():
    with tempfile.TemporaryDirectory() as folder:
        server = Server(Path(folder))
        with world_in(server.data) as world:
            filled = fill(world)
            figure("routines", filled.routines)
            figure("runs", filled.runs)
            readings = _readings(filled, world.clock.now().date())
        try:
            _time(server.start().api, readings)
        finally:
            server.kill()
        for name, path, _ in readings:
            _bill(server.data, name, path)


def _readings(filled, today):
    """Each with its target in milliseconds."""
    guild = f"/api/guilds/{filled.guild['id']}"

    def month(first):
        return f"from={today + timedelta(days=first)}&to={today + timedelta(days=first + 30)}"

    return [
        ("overview, a page", f"{guild}/overview", 80),
        ("overview, a search", f"{guild}/overview?q=person+routine", 80),
        ("calendar, the past month", f"{guild}/calendar?{month(-30)}", 300),
        ("calendar, a month around today", f"{guild}/calendar?{month(-15)}", 300),
        ("calendar, the coming month", f"{guild}/calendar?{month(1)}", 300),
        ("totals, the past month", f"{guild}/totals?{month(-30)}", None),
    ]


def _time(api, readings):
    api.get("/api/me")
    for name, path, target in readings:

        def read(path=path):
            api.request("GET", path).raise_for_status()

        first, *rest = milliseconds_of(read, 1 + _TIMES)
        figure(f"{name}: the first time", first, "ms")
        figure(f"{name}: p50", percentile(rest, 50), "ms")
        figure(f"{name}: p95", percentile(rest, 95), "ms", most=target)


def _bill(data, name, path):
    """What DynamoDB would be asked. A function that is warm has the definitions in memory."""
    with world_in(data) as world:
        for state in ("cold", "warm"):
            with world.table.billing() as bill:
                world.api.get(path)
            figure(f"{name}: DynamoDB, {state}", bill.requests, "requests")
            figure(f"{name}: DynamoDB, {state}", bill.read_units, "reads")
