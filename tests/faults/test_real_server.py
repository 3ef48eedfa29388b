"""A real `routines serve` that is killed, runs out of disk, or is cut off from the network."""

import os
import resource
import subprocess
import time
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from random import Random

import pytest

from infra.local.folder import Folder
from infra.local.server import vault_of
from shared.store.sqlite import SqliteTable
from tests.faults.fuzzing import start_offline
from tests.faults.killing import Load, assert_undamaged
from tests.support.api import ADMIN_TOKEN
from tests.support.clock import iso
from tests.support.endpoint import Answer
from tests.support.server import ROUTINES, eventually
from tests.support.staging import outcomes
from tests.support.world import World

UNLIMITED = resource.RLIM_INFINITY


def test_kills_under_load_lose_nothing_and_repeat_nothing(server, endpoint, monkeypatch):
    load, rng = Load(endpoint), Random(0)
    for _ in range(3):
        load.until_killed(server.start(), 1.5, rng)

    # The data is taken over on a fake clock, so as not to wait for the leases.
    monkeypatch.setenv("ROUTINES_TOKEN", ADMIN_TOKEN)
    folder = Folder(server.data)
    with closing(SqliteTable(folder.table)) as table:
        world = World(table)
        world.rt = replace(world.rt, vault=vault_of(folder))
        world.clock.set(datetime.now(UTC))
        endpoint.usual = Answer()
        world.run_for(minutes=3)
        assert load.check(world.api)["slots"] > 0
    assert_undamaged(server)


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="Only Linux can limit a live process.")
def test_a_full_disk_gives_a_clear_error_and_does_no_damage(server, endpoint):
    api = server.start().api
    agent = api.agent(guild := api.guild(), endpoint.runner())
    path = f"/api/agents/{agent['id']}/schedules"
    slot = datetime.now(UTC).replace(microsecond=0) + timedelta(seconds=3)
    kept = [api.routine(agent, at=iso(slot))["id"]]

    def allow(size):
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size, UNLIMITED))

    # Room for part of a commit, so that one is cut off halfway.
    allow((server.data / "routines.sqlite-wal").stat().st_size + 10_000)
    body = {"cron": "0 9 1 1 *", "description": "Refused", "instruction": "Do it."}
    refusal = api.refused(503, "POST", path, body)
    time.sleep(max(0, slot.timestamp() + 0.2 - time.time()))

    assert "disk" in refusal["detail"]
    assert [each["id"] for each in api.get(path)] == kept

    allow(UNLIMITED)
    kept.append(api.routine(agent, cron="0 9 1 1 *")["id"])
    eventually(lambda: outcomes(api, guild) == [("succeeded", None)], 70)
    server.kill()

    assert_undamaged(server)
    assert [each["id"] for each in server.start().api.get(path)] == kept
    assert len(endpoint.calls) == 1


@pytest.mark.parametrize("used", [False, True])
def test_starting_on_a_full_disk_says_so_and_can_be_done_again(server, used):
    guilds = [server.start().api.guild()["id"]] if used else []
    server.kill()

    refused = subprocess.run(
        [
            "sh",
            "-c",
            'ulimit -f 0; exec "$@"',
            "-",
            ROUTINES,
            "serve",
            "--port",
            "0",
            "--data",
            server.data,
        ],
        env=os.environ | {"ROUTINES_TOKEN": ADMIN_TOKEN},
        capture_output=True,
        text=True,
        timeout=60,
    )

    assert refused.returncode == 1
    assert "Traceback" not in refused.stderr
    assert "disk" in refused.stderr or "File too large" in refused.stderr
    assert [guild["id"] for guild in server.start().api.items("/api/guilds")] == guilds


def test_the_server_that_is_fuzzed_can_reach_nothing(server, endpoint):
    start_offline(server, endpoint)

    assert endpoint.calls == []
