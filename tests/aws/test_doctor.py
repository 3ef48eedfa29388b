import json
import os
import subprocess
from datetime import timedelta

import pytest

from infra.aws.template import ROOT
from infra.cli import checkup
from infra.cli.client import Client
from tests.support.api import ADMIN_TOKEN
from tests.support.clock import NINE
from tests.support.server import ROUTINES


class InWorld(Client):
    def __init__(self, api):
        self._api = api

    def request(self, method, path, body=None, headers=None):
        return self._api.ok(method, path, body)


def verdicts(world, pause):
    return {each.check: each.verdict for each in checkup.examine(InWorld(world.api), pause)}


def routines(*arguments, **environment):
    return subprocess.run(
        [ROUTINES, *arguments], env=os.environ | environment, capture_output=True, text=True
    )


def test_a_healthy_deployment_passes_and_is_left_as_it_was(world, api):
    world.tick()

    found = verdicts(world, lambda seconds: world.run_for(seconds=seconds))

    assert found == {"ticker": "ok", "backlog": "ok", "concurrency": "ok", "canary": "ok"}
    assert api.items("/api/guilds") == []


def test_a_dead_deployment_fails_each_check_that_it_should(world, api, guild):
    world.tick()
    api.routine(api.agent(guild))
    world.clock.set(NINE + timedelta(minutes=5))

    found = verdicts(world, lambda _: world.clock.advance(seconds=30))

    assert found == {
        "ticker": "failed",
        "backlog": "failed",
        "concurrency": "ok",
        "canary": "failed",
    }
    assert [each["id"] for each in api.items("/api/guilds")] == [guild["id"]]


def test_a_late_canary_is_a_warning(world):
    def slowly(_):
        world.clock.advance(seconds=10)
        world.drain()

    assert verdicts(world, slowly)["canary"] == "warning"


@pytest.mark.parametrize(
    ("quota", "unreserved", "cap", "verdict"),
    [(10, 10, 3, "warning"), (1000, 100, None, "warning"), (1000, 896, None, "ok")],
)
def test_too_little_concurrency_is_a_warning(quota, unreserved, cap, verdict):
    account = {"quota": quota, "unreserved": unreserved, "fire_cap": cap}

    assert checkup._concurrency(account).verdict == verdict


def test_only_an_admin_reads_the_deployments_status(api, guild):
    api.acting_as(guild, "operator").refused(403, "GET", "/api/status")


def test_doctor_checks_a_real_server_and_shows_its_metrics(server):
    server.start()

    done = routines("doctor", "--json", ROUTINES_URL=server.url, ROUTINES_TOKEN=ADMIN_TOKEN)

    assert done.returncode == 0, done
    report = json.loads(done.stdout)
    assert [each["check"] for each in report["checks"]][-1] == "canary"
    assert report["metrics"]["Ticks"]["sum"] >= 1


def test_invoke_prints_the_reply_alone_and_keeps_its_data(tmp_path):
    done = routines("invoke", "ApiFunction", "-e", ROOT / "events/api.json", "--data", tmp_path)

    reply = json.loads(done.stdout)
    assert (reply["statusCode"], json.loads(reply["body"])["name"]) == (201, "Support")
    assert (tmp_path / "routines.sqlite").exists()
