"""`routines apply` with 500 automations, as a user runs it against `routines serve`."""

import os
import subprocess
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.support.figures import figure, milliseconds_of
from tests.support.api import ADMIN_TOKEN
from tests.support.server import ROUTINES, Server

ZONES = ("America/Chicago", "Europe/Paris", "Asia/Tokyo")
TIMINGS = (
    "schedule: daily at {hour}:{minute:02}",
    "schedule: weekdays at {hour}:{minute:02}",
    "schedule: every {gap} minutes",
    "schedule: last day of the month at {hour}:{minute:02}",
    "trigger: ticket.{minute}.opened",
)


def run():
    with TemporaryDirectory() as name:
        folder = Path(name)
        server = Server(folder).start()
        try:
            _measure(server, folder / "agents")
        finally:
            server.kill()


def _measure(server, folder):
    guild = server.api.guild()
    environment = os.environ | {"ROUTINES_URL": server.url, "ROUTINES_TOKEN": ADMIN_TOKEN}

    def timed(name, *arguments):
        command = [ROUTINES, *arguments, folder]
        call = partial(subprocess.run, command, env=environment, check=True, capture_output=True)
        figure(name, milliseconds_of(call)[0] / 1000, "s", most=5)

    _write(folder, "first")
    timed("Compile 500 automations", "compile")
    timed("Dry run", "apply", "--dry-run")
    timed("Apply, all new", "apply")
    timed("Apply, all unchanged", "apply")
    _write(folder, "second")
    timed("Apply, all changed", "apply")
    routines = server.api.get(f"/api/guilds/{guild['id']}/schedules")
    assert sum("second" in routine["instruction"] for routine in routines) == 500


def _write(folder, edition):
    """With messages of 600 characters, so that the manifest does not fit one request."""
    for agent in range(10):
        lines = ["---", f"timezone: {ZONES[agent % 3]}", "runner: echo", "automations:"]
        for n in range(50):
            timing = TIMINGS[n % 5].format(hour=13 + agent, minute=n, gap=20 + n + agent)
            message = f"The {edition} message of {agent}-{n}. ".ljust(600, "x")
            lines += [f"  task-{n}:", f"    {timing}", f"    message: {message}"]
        file = folder / f"agent-{agent}" / "agent.md"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("\n".join([*lines, "---", "You keep things tidy."]))
