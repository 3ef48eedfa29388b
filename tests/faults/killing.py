"""python -m tests.faults.killing [--kills N]: `kill -9` a real `routines serve` under load."""

import argparse
import math
import sqlite3
import sys
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from random import Random

import requests

from tests.support.api import Api, path_of
from tests.support.clock import iso
from tests.support.endpoint import Answer, Endpoint
from tests.support.environment import isolate
from tests.support.server import Server, eventually

_WRITERS = 3
_IN_FLIGHT = ("queued", "starting", "running")


class Load:
    """Writers that go on until the server dies, and all that they were told had been done."""

    def __init__(self, endpoint):
        self._endpoint = endpoint
        self.guilds, self.agents, self.routines, self.event_runs = [], {}, [], []
        self.edits = {}
        """The last edit of each routine that was acknowledged. They count upwards."""
        rng = Random(0)
        endpoint.usual = lambda _: time.sleep(rng.uniform(0, 0.3)) or Answer()

    def until_killed(self, server, seconds, rng):
        """The kill comes just after a whole second, as the slots are claimed and called."""
        guild = server.api.guild()
        self.guilds.append(guild)
        with ThreadPoolExecutor(_WRITERS) as pool:
            writers = [pool.submit(self._write, Api(server.url), guild, n) for n in range(_WRITERS)]
            moment = math.ceil(time.time() + seconds) + rng.uniform(0, rng.choice((0.03, 0.3)))
            time.sleep(moment - time.time())
            server.kill()
        for writer in writers:
            writer.result()

    def _write(self, api, guild, writer):
        # An agent whose call was cut off is busy for a lease, so the load needs ever new ones.
        with suppress(requests.RequestException):
            for turn in count():
                runner = self._endpoint.runner(idempotent=turn % 2 == 1)
                agent = api.agent(guild, runner, f"Agent {writer}.{turn}")
                self.agents[agent["id"]] = runner["idempotent"]
                for ahead in (1, 2):
                    at = datetime.fromtimestamp(math.ceil(time.time() + 0.5) + ahead - 1, UTC)
                    body = {"at": iso(at), "description": "Once", "instruction": "Do it."}
                    reply = api.request("POST", f"/api/agents/{agent['id']}/schedules", body)
                    # A slow server may see the time only once it has passed.
                    assert reply.ok or reply.json()["code"] == "never", reply.text
                    self.routines += [reply.json()] * reply.ok
                kind = f"ping.w{writer}.t{turn}"
                trigger = api.routine(agent, event={"type": kind}, instruction="0")
                self.routines.append(trigger)
                event = {"id": kind, "type": kind, "payload": {}}
                [run_id] = api.post(f"/api/guilds/{guild['id']}/events", event)["runs"]
                self.event_runs.append(run_id)
                for number in (1, 2):
                    api.patch(path_of(trigger), {"instruction": str(number)})
                    self.edits[trigger["id"]] = number
                time.sleep(0.05)

    def is_settled(self, api):
        homes = [f"/api/guilds/{guild['id']}" for guild in self.guilds]
        return not any(
            any(row["next_run_at"] for row in api.get(f"{home}/schedules"))
            or any(run["status"] in _IN_FLIGHT for run in api.items(f"{home}/runs"))
            for home in homes
        )

    def check(self, api):
        """Asserts the promises, and returns how much there was to judge."""
        homes = [f"/api/guilds/{guild['id']}" for guild in self.guilds]
        agents = {each["id"] for home in homes for each in api.items(f"{home}/agents")}
        rows = {row["id"]: row for home in homes for row in api.get(f"{home}/schedules")}
        runs = {run["id"]: run for home in homes for run in api.items(f"{home}/runs")}
        assert agents >= self.agents.keys()
        assert rows.keys() >= {routine["id"] for routine in self.routines}
        assert runs.keys() >= set(self.event_runs)
        assert all(int(rows[name]["instruction"]) >= last for name, last in self.edits.items())

        runs_of = Counter(run["schedule_id"] for run in runs.values())
        one_offs = [name for name, row in rows.items() if row["at"]]
        assert [name for name in one_offs if runs_of[name] != 1] == []
        assert max(runs_of.values()) == 1

        calls = defaultdict(int)
        for call in self._endpoint.calls:
            calls[call.headers["webhook-id"]] += 1
            # A kill may come between the headers and the body.
            assert not call.body or call.data["run_id"] == call.headers["webhook-id"]
        assert calls.keys() <= runs.keys()
        tally = Counter(slots=len(one_offs), runs=len(runs))
        for run in runs.values():
            times, outcome = calls[run["id"]], (run["status"], run["reason"])
            if self.agents[run["agent_id"]]:
                assert (times >= 1, outcome) == (True, ("succeeded", None)), run
                tally["idempotent runs called again"] += times > 1
            elif outcome == ("failed", "outcome-unknown"):
                assert times <= 1, run
                tally[f"ordinary runs cut off {'after' if times else 'before'} their call"] += 1
            else:
                assert (times, outcome) == (1, ("succeeded", None)), run
        writes = self.guilds, self.agents, self.routines, self.event_runs
        tally["acknowledged writes"] = sum(map(len, writes)) + sum(self.edits.values())
        return tally


def assert_undamaged(server):
    with closing(sqlite3.connect(server.data / "routines.sqlite")) as file:
        assert file.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def main(kills):
    rng = Random(1)
    with tempfile.TemporaryDirectory() as scratch, closing(Endpoint()) as endpoint:
        server, load = Server(Path(scratch)), Load(endpoint)
        try:
            for number in range(1, kills + 1):
                load.until_killed(server.start(), rng.uniform(1, 2), rng)
                print(f"Kill {number}: {len(endpoint.calls):,} calls so far", flush=True)
            api = server.start().api
            eventually(lambda: time.sleep(5) or load.is_settled(api), 300)
            tally = load.check(api)
        finally:
            server.kill()
        assert_undamaged(server)
    print(f"Every promise held. {', '.join(f'{n:,} {name}' for name, n in tally.items())}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m tests.faults.killing")
    parser.add_argument("--kills", type=int, default=50)
    isolate()
    sys.exit(main(parser.parse_args().kills))
