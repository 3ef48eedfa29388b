"""The schedulers that are measured, each as real processes over a data folder."""

import json
import os
import socket
import subprocess
from datetime import UTC, datetime
from pathlib import Path

from bench.support.filling import write
from infra.aws.template import ROOT
from shared.credentials import Credentials
from shared.operations.schedules import entries_in
from shared.rules.ids import new_id
from shared.store.records.agents import Agent
from tests.support.clock import iso
from tests.support.server import Server

PEERS_PYTHON = ROOT / ".venv-tools/peers/bin/python"
TEMPORAL = ROOT / ".venv-tools/temporal/bin/temporal"
ROUTINES_A_GUILD = 500
_TEMPORAL_TUNING = {
    "frontend.enableServerVersionCheck": "false",
    "worker.schedulerNamespaceStartWorkflowRPS": "10000",
    "frontend.rps": "100000",
    "frontend.namespaceRPS": "100000",
    "history.rps": "100000",
    "matching.rps": "100000",
    "matching.numTaskqueueReadPartitions": "1",
    "matching.numTaskqueueWritePartitions": "1",
}


def installed_peers():
    assert PEERS_PYTHON.exists(), "The peers are not installed. Run `make peers`."
    if not TEMPORAL.exists():
        print("  Temporal is left out: `make peers` needs micromamba to install it.")
    return [APScheduler, DBOS, *[Temporal] * TEMPORAL.exists()]


def add_agents(api, url, count, **options):
    """In as few guilds as will hold a routine for each."""
    guilds = [api.guild(f"Guild {n}") for n in range(0, count, ROUTINES_A_GUILD)]
    runner = {"kind": "webhook", "url": url, **options}
    return [api.agent(guilds[n // ROUTINES_A_GUILD], runner, f"Agent {n}") for n in range(count)]


def add_routines(api, agents, due):
    """One for each agent, daily from the epoch second `due`."""
    starts_at = iso(datetime.fromtimestamp(due, UTC))
    for number, agent in enumerate(agents):
        api.routine(agent, every=86_400, starts_at=starts_at, instruction=_instruction(number))


def write_herd(world, url, count, due):
    """What the last two make, ten times as fast: each guild's first is copied within the table."""
    store, vault = world.store, world.rt.vault
    for first in range(0, count, ROUTINES_A_GUILD):
        add_routines(world.api, [made := add_agents(world.api, url, 1)[0]], due)
        agent = store.get(Agent, made["guild_id"], made["id"])
        [(routine, definition)] = entries_in(store, agent.guild_id)
        credentials, copies = Credentials.of(agent, vault), []
        for number in range(first, min(count, first + ROUTINES_A_GUILD)):
            told = definition.but(instruction=_instruction(number)).hashed()
            copies += [
                told,
                agent.but(sealed=credentials.sealed(agent.id, vault)),
                routine.but(agent_id=agent.id, definition_id=told.id),
            ]
            agent = agent.but(id=new_id("agt", agent.guild_id))
            routine = routine.but(id=new_id("sch", agent.guild_id))
        write(world.table, copies)


def _instruction(number):
    return f"{number}: Write the digest. ".ljust(500, "x")


class Routines:
    """`routines serve` as it comes, filled through its API."""

    name = "Routines"
    seconds_a_schedule = 0.005

    def __init__(self, folder, **runner_options):
        self.server, self._runner_options = Server(folder), runner_options

    @property
    def pid(self):
        return self.server.process.pid

    def start(self):
        self.server.start()

    def prepare(self, url, count):
        self._agents = add_agents(self.server.api, url, count, **self._runner_options)

    def schedule(self, due):
        add_routines(self.server.api, self._agents, due)

    def kill(self):
        self.server.kill()

    close = kill

    def runs(self):
        api = self.server.api
        return [run for guild in api.items("/api/guilds") for run in api.runs(guild, limit=200)]

    @staticmethod
    def schedule_in(body):
        return int(json.loads(body)["data"]["instruction"].partition(":")[0])


class Peer:
    """Speaks the protocol of `peers/common.py`."""

    def __init__(self, folder):
        self._folder, self._environment, self._process = folder, dict(os.environ), None

    @property
    def pid(self):
        return self._process.pid

    def start(self):
        script = Path(__file__).with_name("peers") / f"peer_{self.name.lower()}.py"
        self._process = self._spawn([PEERS_PYTHON, script, self._folder])
        self._expect("ready")

    def prepare(self, url, count):
        self._herd = url, count

    def schedule(self, due):
        print(*self._herd, due, file=self._process.stdin, flush=True)
        self._expect("created")

    def kill(self):
        _end(self._process)

    close = kill

    @staticmethod
    def schedule_in(body):
        return json.loads(body)["id"]

    def _spawn(self, command):
        pipe = subprocess.PIPE
        return subprocess.Popen(command, stdin=pipe, stdout=pipe, env=self._environment, text=True)

    def _expect(self, word):
        line = self._process.stdout.readline().strip()
        assert line == word, f"{self.name} said {line!r}, not {word!r}"


class APScheduler(Peer):
    name = "APScheduler"
    seconds_a_schedule = 0.003


class DBOS(Peer):
    name = "DBOS"
    seconds_a_schedule = 0.005


class Temporal(Peer):
    name = "Temporal"
    seconds_a_schedule = 0.025
    _server = None

    def start(self):
        """`kill` ends only the worker, so the server is started once."""
        if not self._server:
            self._start_server()
        super().start()

    def close(self):
        super().close()
        _end(self._server)

    def _start_server(self):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = str(free.getsockname()[1])
        self._environment |= {"PEER_PORT": port, "TEMPORAL_VERSION_CHECK_DISABLED": "1"}
        self._server = self._spawn(
            [
                *(TEMPORAL, "server", "start-dev", "--headless", "--log-level=error"),
                *("--ip=127.0.0.1", f"--port={port}", f"--db-filename={self._folder}/temporal.db"),
                *("--sqlite-pragma=journal_mode=WAL", "--sqlite-pragma=synchronous=FULL"),
                *(f"--dynamic-config-value={key}={to}" for key, to in _TEMPORAL_TUNING.items()),
            ]
        )
        assert any("Server:" in line for line in self._server.stdout), "Temporal did not start"


def _end(process):
    if process:
        with process:
            process.kill()
