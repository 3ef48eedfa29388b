"""A pull agent, and `routines work` with real commands."""

import os
import signal
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import pytest

from infra.worker import working
from shared.rules.errors import Refusal, Unavailable
from tests.support.api import ADMIN_TOKEN, path_of
from tests.support.clock import NINE, iso
from tests.support.engines import both_engines
from tests.support.server import ROUTINES, eventually

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def agent(api, guild):
    return api.agent(guild, {"kind": "pull"})


@pytest.fixture
def fetch(world, api, guild, agent):
    worker = api.acting_as(guild, "agent", agent_id=agent["id"])

    def fetch():
        world.clock.before_wait = lambda: world.invokes and world.fire(world.invokes.pop())
        return worker.post(f"/api/agents/{agent['id']}/wake-ups")["wake_up"]

    return fetch


def as_run(api, wake_up):
    return api.using(wake_up["data"]["callback"]["token"]), f"/api/runs/{wake_up['data']['run_id']}"


@both_engines
def test_a_routine_stays_due_while_its_worker_is_away(world, api, guild, agent, fetch):
    routine = api.routine(agent)
    assert fetch() is None
    assert api.get(f"/api/agents/{agent['id']}")["online"] is True

    world.run_until(NINE + timedelta(days=2))
    assert api.get(f"/api/agents/{agent['id']}")["online"] is False
    assert (api.runs(guild), api.get(path_of(routine))["next_run_at"]) == ([], iso(NINE))

    own, path = as_run(api, fetch())
    assert fetch() is None
    run = own.post(f"{path}/exit", {"exit_status": 0, "output": "Done\n"})
    assert (run["status"], run["output"], run["missed"]) == ("succeeded", "Done", 3)


def test_a_lease_lasts_while_it_is_renewed(world, api, agent, fetch):
    api.routine(agent)
    world.run_until(NINE)
    own, path = as_run(api, fetch())

    for _ in range(4):
        world.run_for(seconds=80)
        own.put(f"{path}/lease")
    world.run_for(seconds=125)

    assert api.get(path)["reason"] == "outcome-unknown"
    own.refused(409, "PUT", f"{path}/lease")
    assert fetch() is None


def test_renewing_does_not_outlast_the_time_limit(world, api, agent, fetch):
    api.routine(agent, time_limit=60)
    world.run_until(NINE)
    own, path = as_run(api, fetch())

    world.run_for(seconds=70)
    own.put(f"{path}/lease")
    world.run_for(seconds=45)

    assert api.get(path)["reason"] == "time-limit"


def test_a_pause_before_the_worker_collects_wins(world, api, guild, agent, fetch):
    routine = api.routine(agent)
    world.run_until(NINE)
    assert api.post(f"/api/agents/{agent['id']}/wake-ups")["wake_up"] is None
    world.drain()

    api.patch(path_of(routine), {"paused": True})

    assert (fetch(), api.runs(guild)[0]["reason"]) == (None, "paused")


def test_a_wake_up_that_nobody_collects_frees_the_agent(world, api, guild, agent):
    api.routine(agent)
    world.run_until(NINE)

    api.post(f"/api/agents/{agent['id']}/wake-ups")
    world.run_for(minutes=10)

    assert api.runs(guild)[0]["reason"] == "unreachable"
    assert not api.get(f"/api/agents/{agent['id']}")["busy"]


def test_a_wake_up_that_was_stopped_uncollected_is_not_blamed_on_the_worker(
    world, api, guild, agent
):
    api.routine(agent, time_limit=60)
    world.run_until(NINE)
    api.post(f"/api/agents/{agent['id']}/wake-ups")
    world.drain()

    api.delete(f"/api/agents/{agent['id']}")
    world.run_for(minutes=10)

    assert [(run["status"], run["reason"]) for run in api.runs(guild)] == [("cancelled", "deleted")]


def test_a_wake_up_that_ran_out_of_time_uncollected_says_so(world, api, guild, agent):
    api.routine(agent, time_limit=60)
    world.run_until(NINE)
    api.post(f"/api/agents/{agent['id']}/wake-ups")

    world.run_for(minutes=10)

    assert [(run["status"], run["reason"]) for run in api.runs(guild)] == [("failed", "time-limit")]


def test_what_waited_for_a_worker_runs_when_the_runner_changes(world, api, guild, agent):
    api.routine(agent)
    world.run_until(NINE)

    api.patch(f"/api/agents/{agent['id']}", {"runner": {"kind": "echo"}})
    world.drain()

    assert api.runs(guild)[0]["status"] == "succeeded"
    api.refused(409, "POST", f"/api/agents/{agent['id']}/wake-ups")


def test_only_its_own_token_or_an_operators_fetches(api, guild, agent):
    other = api.acting_as(guild, "agent", agent_id=api.agent(guild)["id"])

    for stranger in (other, api.acting_as(guild, "viewer")):
        stranger.refused(403, "POST", f"/api/agents/{agent['id']}/wake-ups")


@pytest.fixture
def work(api, agent, fetch, monkeypatch):
    """Carry out one run with this Python source, by a worker whose requests go to the world."""

    class Client:
        url, down = api.url, 0

        def __init__(self, url, token):
            self.api = api.using(token)

        def request(self, method, path, body=None):
            if Client.down:
                Client.down -= 1
                raise Unavailable("No answer.")
            reply = self.api.request(method, path, body)
            if not reply.ok:
                raise Refusal(**reply.json(), status=reply.status_code)
            return reply.json()

    def work(source, *, first=lambda wake_up: None, down=0):
        api.post(f"{path_of(routine)}/run")
        first(wake_up := fetch())
        Client.down = down
        working.Worker(Client, agent, [sys.executable, "-IS", "-c", source]).carry_out(wake_up)
        return api.get(as_run(api, wake_up)[1])

    routine = api.routine(agent, instruction="Say `id`; $(touch pwned) é")
    monkeypatch.setattr(working, "Client", Client)
    monkeypatch.setattr(working, "RENEW_SECONDS", 0.05)
    monkeypatch.setattr(working, "_PAUSE_SECONDS", 0)
    return work


def test_the_message_goes_to_standard_input_as_it_is(work):
    run = work("import sys; sys.stdout.buffer.write(sys.stdin.buffer.read())", down=3)

    assert run["output"] == run["message"]


def test_the_exit_status_and_the_last_errors_are_reported(work):
    run = work("import sys; print('Half'); print('No disk', file=sys.stderr); sys.exit(3)")

    assert (run["reason"], run["output"]) == ("agent-error", "Half")
    assert run["detail"] == "The command exited with status 3. No disk"


def test_any_bytes_in_any_number_are_reported(work):
    run = work("import sys; sys.stdout.buffer.write(b'\\xff\\0ok' * 2_000_000)")

    assert run["output"].startswith("\ufffd\ufffdok")
    assert run["output"].endswith("[The rest of the output was cut.]")


def test_the_command_does_not_get_the_workers_token(work, monkeypatch):
    monkeypatch.setenv("ROUTINES_TOKEN", ADMIN_TOKEN)

    run = work("import os; print(sorted(n for n in os.environ if n.startswith('ROUTINES')))")

    assert run["output"] == "['ROUTINES_RUN_ID', 'ROUTINES_WAKE_UP']"


def test_a_command_is_stopped_at_its_time_limit(work):
    def with_no_time(wake_up):
        wake_up["data"]["deadline"] = wake_up["timestamp"]

    assert work("import time; time.sleep(600)", first=with_no_time)["reason"] == "time-limit"


def test_cancelling_the_run_stops_the_command(api, work):
    def cancel(wake_up):
        api.post(f"/api/runs/{wake_up['data']['run_id']}/cancel")

    assert work("import time; time.sleep(600)", first=cancel)["status"] == "cancelled"


def test_the_examples_work_against_a_real_server(server, tmp_path):
    api = server.start().api
    guild = api.guild()
    laptop = api.agent(guild, {"kind": "pull"}, name="Laptop")
    token = api.acting_as(guild, "agent", agent_id=laptop["id"]).token
    graph = api.agent(guild, {"kind": "webhook", "url": "http://127.0.0.1:1"}, name="Graph")
    environment = os.environ | {"ROUTINES_URL": server.url, "ROUTINES_TOKEN": token}
    environment |= {"SIGNING_SECRET": graph["signing_secret"], "PYTHONUNBUFFERED": "1"}
    command = [ROUTINES, "work", "--agent", "laptop", "--poll", "0.05", "--", sys.executable]
    worker = subprocess.Popen([*command, EXAMPLES / "command_agent.py"], env=environment)
    host = subprocess.Popen(
        [sys.executable, EXAMPLES / "langgraph_agent.py", "0"],
        env=environment | {"LANGSMITH_TRACING": "false"},
        stdout=subprocess.PIPE,
        text=True,
    )

    def until(run, status):
        path = f"/api/runs/{run['id']}"
        return eventually(lambda: (now := api.get(path))["status"] == status and now)

    try:
        checks = f"{path_of(api.routine(laptop))}/run"
        outputs = [until(api.post(checks), "succeeded")["output"] for _ in range(2)]
        assert [output[:8] for output in outputs] == ["Check 1:", "Check 2:"]

        url = next(word for word in host.stdout.readline().split() if word.startswith("http"))
        api.patch(
            f"/api/agents/{graph['id']}", {"runner": {"kind": "webhook", "url": f"{url}/wake"}}
        )
        run = until(api.post(f"{path_of(api.routine(graph))}/run"), "waiting_for_approval")
        assert api.post(f"/api/runs/{run['id']}/approve")["tool"] == "publish"
        assert until(run, "succeeded")["output"].startswith("Published: Write the digest.")
    finally:
        host.kill()
        host.communicate()
        worker.send_signal(signal.SIGTERM)
    assert worker.wait(30) == 0
