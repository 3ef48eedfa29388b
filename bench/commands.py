"""Every command, as a user runs it, on a guild of 50 routines and on one of 500, each a month old.

A time is that of the whole process, against a real `routines serve`, and the least of two where the
command can be repeated. What never ends by itself is timed to its first result, or not at all:
`serve` until it listens, `work` with `--once`, and `runs` without `--follow`.
"""

import json
import os
import shlex
import subprocess
import sys
from collections import defaultdict
from contextlib import closing, contextmanager, redirect_stdout
from io import StringIO
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from unittest.mock import patch

from typer.main import get_group

from bench.support.figures import figure, milliseconds_of, percentile
from bench.support.filling import SIZES, fill, world_in
from infra.aws.template import ROOT
from infra.cli.main import commands
from shared.telemetry import logger
from tests.support.api import ADMIN_TOKEN
from tests.support.endpoint import Answer, Endpoint
from tests.support.server import ROUTINES, Server, eventually

HELP_MS = 150
_ROUNDS = 2
_ROOM = 10
"""For the routines that a round adds, under a guild's limit."""
ROUND = (
    "next 'weekdays at 9'",
    "guilds list",
    "guilds edit --set instruction_limit={number}000",
    "guilds off",
    "guilds on",
    "agents add Spare --echo",
    "agents list",
    "agents show Spare",
    "agents edit Spare --webhook {url}",
    "agents test Spare",
    "agents memory Spare",
    "agents rotate-secret Spare",
    "tokens add Guest",
    "tokens list",
    "tokens revoke Guest --yes",
    "channels add Ops --url {url}",
    "channels list",
    "channels edit Ops --url {url}/moved",
    "channels test Ops",
    "channels delete Ops --yes",
    "connections add Desk",
    "connections list",
    "connections rotate-secret Desk",
    "connections delete Desk --yes",
    "lifecycles add Cursor --prepare {url}",
    "lifecycles list",
    "lifecycles edit Cursor --finalize {url}",
    "lifecycles rotate-secret Cursor",
    "lifecycles delete Cursor --yes",
    "events try ticket.11",
    "events send ticket.11",
    "events list",
    "add Probe --when 'daily at 9' --agent Spare",
    "heartbeat 'every 30 minutes' --agent Spare",
    "list",
    "list --json",
    "show Probe",
    "edit Probe --when 'daily at 8'",
    "skip Probe",
    "pause Probe",
    "resume Probe",
    "run Probe --wait",
    "runs",
    "calendar",
    "why 'Routine 12' yesterday",
    "chat Spare hello",
    "edit Probe --cron '0 9 30 2 *' --set allow_never=true",
    "attention",
    "resolve --all",
    "fix --yes",
    "stop-all --yes",
    "undo",
    "agents edit Spare --pull",
    "run Probe",
    "work --agent Spare --once --poll 0.05 -- cat",
    "delete Probe --yes",
    "agents delete Spare --yes",
    "compile {files}",
    "apply {files} --paused",
    "checklist",
    "agents delete Triage --yes",
    "export export.json",
)
"""Each round leaves the guild with the agents and routines that it found."""
ONCE = (
    "doctor",
    "guilds add Copy",
    "import export.json --guild Copy",
    "resume --imported --guild Copy",
)
"""`doctor` waits for a routine that it sets a few seconds ahead."""


class Stopwatch:
    """Runs commands against one server, and keeps their times by their lines as written here."""

    def __init__(self, server, folder, **words):
        self.took = defaultdict(list)
        self._server, self._folder, self._words = server, folder, words

    def timed(self, line, **words):
        quoted = {name: shlex.quote(str(word)) for name, word in (self._words | words).items()}
        command = ROUTINES, *shlex.split(line.format(**quoted))
        environment = os.environ | {"ROUTINES_URL": self._server.url, "ROUTINES_TOKEN": ADMIN_TOKEN}
        said = []
        self.took[line] += milliseconds_of(
            lambda: said.append(_call(*command, env=environment, cwd=self._folder))
        )
        return said[0]


def run():
    logger.setLevel("WARNING")
    with _keeping_bytecode():
        _help()
        report(*map(_measure, SIZES))


@contextmanager
def _keeping_bytecode():
    """As an installed copy does. With none, half of a command's time goes to compiling."""
    with TemporaryDirectory() as cache, patch.dict(os.environ, PYTHONPYCACHEPREFIX=cache):
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        yield


def report(small, large):
    every = set(_names())
    untimed = sorted(name for name in every if not any(_is_a(line, name) for line in large))
    figure("commands", len(every))
    figure(", ".join(["not timed", *untimed]), len(untimed), most=0)
    for routines, took in zip(SIZES, (small, large), strict=True):
        for percent in (50, 95):
            ms = percentile(list(took.values()), percent)
            figure(f"{routines} routines: p{percent} of {len(took)} command lines", ms, "ms")
    print(f"\n  {f'Slowest first, at {SIZES[0]} and {SIZES[1]} routines':<64}{'ms':>14}")
    for line in sorted(large, key=large.get, reverse=True):
        print(f"  {line:<64}{small[line]:>7,.0f}{large[line]:>7,.0f}")


def _names():
    for name, (app, _) in commands().items():
        within = getattr(get_group(app).commands[name], "commands", None)
        yield from [f"{name} {verb}" for verb in within] if within else [name]


def _is_a(line, name):
    return f"{line} ".startswith(f"{name} ")


def _call(*command, **how):
    ended = subprocess.run(
        command, check=False, stdin=subprocess.DEVNULL, capture_output=True, text=True, **how
    )
    assert not ended.returncode, ended
    return ended.stdout


def _help():
    def typical(*command, times):
        return median(milliseconds_of(lambda: _call(*command), times))

    figure("Python doing nothing", typical(sys.executable, "-c", "", times=11), "ms")
    figure("routines --help", typical(ROUTINES, "--help", times=21), "ms", most=HELP_MS)
    took = {name: typical(ROUTINES, name, "--help", times=3) for name in commands()}
    slowest = max(took, key=took.get)
    figure(
        f"The slowest of {len(took)} commands' --help ({slowest})",
        took[slowest],
        "ms",
        most=HELP_MS,
    )


def _measure(routines):
    with TemporaryDirectory() as name, closing(Endpoint()) as endpoint:
        server = Server(folder := Path(name))
        with world_in(server.data) as world, redirect_stdout(StringIO()):
            filled = fill(world, routines=min(routines, SIZES[-1] - _ROOM))
        watch = Stopwatch(server, folder, url=endpoint.url, files=ROOT / "examples/support-team")
        try:
            for _ in range(_ROUNDS):
                server.kill()
                watch.took["serve"] += milliseconds_of(server.start)
            for number in range(_ROUNDS):
                for line in ROUND:
                    watch.timed(line, number=3 + number)
            _decide(watch, server.api, endpoint, filled.guild)
            for line in ONCE:
                watch.timed(line)
            copied = json.loads(watch.timed("list --status active --json --guild Copy"))
            assert len(copied) == filled.routines, len(copied)
            watch.timed("guilds delete Copy --yes")
        finally:
            server.kill()
        event = ROOT / "events/api.json"
        for _ in range(_ROUNDS):
            watch.timed("invoke api --event {event} --data {data}", event=event, data=server.data)
    return {line: min(times) for line, times in watch.took.items()}


def _decide(watch, api, endpoint, guild):
    endpoint.usual = Answer(202)
    api.routine(api.agent(guild, endpoint.runner(), "Asking"))
    for verb in ("approve", "deny"):
        _ask_for_approval(api, endpoint, json.loads(watch.timed("run Digest --json")))
        watch.timed(f"{verb} --yes")
        watch.timed("cancel Digest")


def _ask_for_approval(api, endpoint, run):
    call = eventually(
        lambda: next((c for c in endpoint.calls if run["id"].encode() in c.body), None)
    )
    asking = {"status": "waiting_for_approval", "approval": {"tool": "refund"}}
    api.using(call.data["callback"]["token"]).post(f"/api/runs/{run['id']}/result", asking)
