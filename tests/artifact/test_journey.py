import json
import re
from datetime import UTC, datetime, timedelta

import pytest
from standardwebhooks import Webhook

from shared.store.record import NO_GUILD
from shared.store.records.chores import Shift
from tests.support.clock import iso
from tests.support.console import Console
from tests.support.deployment import sample
from tests.support.endpoint import Answer
from tests.support.server import eventually
from tests.support.stack import FUNCTIONS

INSTRUCTION = "Count the unicorns in the ledger."
# The template lets a webhook reach public HTTPS addresses only, and a test has none.
LOOPBACK_ALLOWED = {"ROUTINES_REACH": "local"}


def due_soon_and_ticked(deployment, agent):
    """The tick comes last, so that the ticker takes the watch from the fire function."""
    # The ticker's cold start is paid for before the clock runs.
    deployment.invoke("ticker", sample("ticker"), seconds=6).result(60)
    first = deployment.store.get(Shift, NO_GUILD, "shift").holder
    soon = iso(datetime.now(UTC).replace(microsecond=0) + timedelta(seconds=15))
    deployment.api.routine(agent, at=soon, instruction=INSTRUCTION)
    eventually(lambda: deployment.store.get(Shift, NO_GUILD, "shift").holder != first)
    deployment.invoke("ticker", sample("ticker"))


@pytest.mark.parametrize("cap", [0, 3], ids=["reserved", "capped"])
def test_the_built_functions_wake_a_webhook_and_take_its_result(deploy, endpoint, cap):
    deployment = deploy(LOOPBACK_ALLOWED, FireConcurrencyCap=cap)
    api = deployment.api
    guild = api.guild()
    agent = api.agent(guild, endpoint.runner())
    endpoint.will(Answer(202))

    due_soon_and_ticked(deployment, agent)

    call = endpoint.wait_for(seconds=60)
    wake_up = Webhook(agent["signing_secret"]).verify(call.body, call.headers)["data"]
    callback, run_id = wake_up["callback"], wake_up["run_id"]
    assert wake_up["instruction"] == INSTRUCTION
    assert callback["url"] == f"{api.url}/api/runs/{run_id}/result"
    eventually(lambda: '"called"' in deployment.log("fire"))
    report = {"status": "succeeded", "output": "Seven of them."}
    api.using(callback["token"]).post(f"/api/runs/{run_id}/result", report)
    [run] = api.runs(guild)
    assert (run["status"], run["output"]) == ("succeeded", "Seven of them.")
    assert run["late_ms"] >= 0
    queued = {"Records" in event for name, event, _ in deployment.invocations if name == "fire"}
    assert queued == {bool(cap)}
    private = (INSTRUCTION, "Seven of", agent["signing_secret"], callback["token"], api.token)
    for name in FUNCTIONS:
        log = deployment.log(name)
        lines = [json.loads(line) for line in log.splitlines()]
        assert any(line.get("run_id") == run_id for line in lines), name
        assert not [line for line in lines if line.get("level") == "ERROR"]
        assert not [text for text in private if text in log]


def test_with_only_the_templates_variables_a_routine_fires_and_loopback_is_refused(
    deploy, endpoint
):
    deployment = deploy()
    api = deployment.api
    guild = api.guild()
    body = {"name": "Inside", "runner": endpoint.runner()}
    refusal = api.refused(422, "POST", f"/api/guilds/{guild['id']}/agents", body)

    due_soon_and_ticked(deployment, api.agent(guild))

    [run] = eventually(lambda: api.runs(guild, status="succeeded"), 60)
    assert INSTRUCTION in run["output"]
    assert refusal["code"] == "bad-address"
    assert api.get("/api/status")["concurrency"] == {"quota": 10, "unreserved": 10, "fire_cap": 3}


@pytest.mark.parametrize(
    ("path", "content_type", "text"),
    [
        ("/healthz", "application/json", '"ok"'),
        ("/openapi.json", "application/json", "/api/guilds/{guild_id}/agents"),
    ],
)
def test_the_built_api_function_serves_a_page(deploy, path, content_type, text):
    reply = deploy().api.request("GET", path)

    assert reply.status_code == 200
    assert reply.headers["Content-Type"].startswith(content_type)
    assert text in reply.text


def test_the_built_console_signs_in_and_serves_a_page_with_its_files(deploy):
    console = Console(deploy().api).sign_in()

    page = console.get("/console/guilds/new")

    assert (page.status_code, page.path) == (200, "/console/guilds/new")
    assert "<form" in page.text
    files = re.findall(r'(?:src|href)="(/[^"]+\.(?:css|js|svg)[^"]*)"', page.text)
    assert files
    assert {console.request("GET", file).status_code for file in files} == {200}


def test_the_built_api_function_refuses_an_unknown_route(deploy):
    assert deploy().api.refused(404, "GET", "/api/nothing")["code"] == "not-found"
