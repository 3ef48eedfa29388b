"""Every command, as a user runs it against `routines serve` with a guild of 500 routines."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from bench.support.figures import figure, milliseconds_of
from infra.cli.main import commands
from tests.support.api import ADMIN_TOKEN
from tests.support.endpoint import Answer, Endpoint
from tests.support.server import ROUTINES, Server, eventually

HELP_MS = 150
ROUND = (
    "next 'weekdays at 9'",
    "guilds",
    "agents",
    "tokens",
    "channels",
    "add Probe --when 'daily at 9' --agent Spare",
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
    "why Probe tomorrow",
    "chat Spare hello",
    "attention",
    "resolve --all",
    "fix",
    "stop-all --yes",
    "undo",
    "checklist",
    "export",
    "delete Probe --yes",
)
"""Each round leaves the guild as it found it."""


def run():
    _help()
    with TemporaryDirectory() as name:
        server, endpoint = Server(Path(name)).start(), Endpoint()
        try:
            _against(server, endpoint, Path(name))
        finally:
            server.kill()
            endpoint.close()


def _call(*command, **how):
    return subprocess.run(command, check=True, capture_output=True, text=True, **how).stdout


def _help():
    def typical(*command, times):
        return median(milliseconds_of(lambda: _call(*command), times))

    figure("Python doing nothing", typical(sys.executable, "-c", "", times=11), "ms")
    figure("routines --help", typical(ROUTINES, "--help", times=21), "ms", most=HELP_MS)
    took = {name: typical(ROUTINES, name, "--help", times=5) for name in commands()}
    slowest = max(took, key=took.get)
    figure(
        f"The slowest of {len(took)} commands' --help ({slowest})",
        took[slowest],
        "ms",
        most=HELP_MS,
    )


def _against(server, endpoint, folder):
    environment = os.environ | {"ROUTINES_URL": server.url, "ROUTINES_TOKEN": ADMIN_TOKEN}

    def routines(line):
        return _call(ROUTINES, *shlex.split(line), env=environment, cwd=folder)

    def timed(line, name=None):
        figure(name or f"routines {line}", milliseconds_of(lambda: routines(line))[0], "ms")

    guild = server.api.guild()
    spare = server.api.agent(guild, name="Spare")
    (folder / "export.json").write_text(json.dumps(_export()))
    timed("import export.json", "routines import, 498 routines")
    timed("resume --imported", "routines resume --imported, 498 routines")
    took = {line: [] for line in ROUND}
    for line in ROUND * 3:
        took[line] += milliseconds_of(lambda line=line: routines(line))
    for line, times in took.items():
        figure(f"routines {line}", median(times), "ms")
    assert len(json.loads(routines("list --status active --json"))) == 498

    server.api.patch(f"/api/agents/{spare['id']}", {"runner": endpoint.runner()})
    server.api.routine(spare)
    for verb in ("approve", "deny"):
        _ask_for_approval(server, endpoint, routines)
        timed(f"{verb} --yes")
        timed("cancel Digest")


def _ask_for_approval(server, endpoint, routines):
    endpoint.usual = Answer(202)
    calls = len(endpoint.calls)
    run = json.loads(routines("run Digest --json"))
    call = eventually(
        lambda: next((c for c in endpoint.calls[calls:] if c.data["run_id"] == run["id"]), None)
    )
    asking = {"status": "waiting_for_approval", "approval": {"tool": "refund"}}
    server.api.using(call.data["callback"]["token"]).post(f"/api/runs/{run['id']}/result", asking)


def _export():
    agents = [
        {"id": f"agt_{n:020}", "name": f"Agent {n}", "runner": {"kind": "echo"}} for n in range(10)
    ]
    routines = [
        {
            "id": f"sch_{n:020}",
            "agent_id": agents[n % 10]["id"],
            "description": f"Task {n}",
            "instruction": f"Do task {n}. ".ljust(600, "x"),
            "cron": f"{n % 60} {n % 24} * * {n % 7}",
        }
        for n in range(498)
    ]
    heading = {"format": "routines-export", "version": 1, "guild_id": f"gld_{0:010}"}
    return heading | {"agents": agents, "routines": routines}
