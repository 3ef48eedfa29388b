import hmac
from base64 import b64decode, b64encode
from datetime import timedelta

import pytest

from shared.store.records.hooks import HookState
from tests.support.api import path_of
from tests.support.clock import NINE
from tests.support.endpoint import HANG_UP, Answer, Endpoint
from tests.support.engines import both_engines

SOON = NINE + timedelta(minutes=1)


@pytest.fixture
def prepare():
    yield from _hook()


@pytest.fixture
def finalize():
    yield from _hook()


def _hook():
    hook = Endpoint()
    hook.usual = Answer(204, "")
    yield hook
    hook.close()


@pytest.fixture
def lifecycle(api, guild, prepare, finalize):
    urls = {"prepare_url": prepare.url, "finalize_url": finalize.url}
    return api.post(f"/api/guilds/{guild['id']}/lifecycles", {"name": "coach.review", **urls})


@pytest.fixture
def routine(api, agent, lifecycle):
    return api.routine(agent, lifecycle="coach.review", cron="0 * * * *")


def signed_with(secret, call):
    signed = f"{call.headers['webhook-id']}.{call.headers['webhook-timestamp']}.".encode()
    mac = hmac.digest(b64decode(secret.removeprefix("whsec_")), signed + call.body, "sha256")
    return call.headers["webhook-signature"] == f"v1,{b64encode(mac).decode()}"


@both_engines
def test_prepare_adds_context_and_finalize_gets_the_outcome(
    world, api, guild, agent, endpoint, lifecycle, prepare, finalize
):
    operator = api.acting_as(guild, "operator", name="On call")
    operator.routine(agent, lifecycle="coach.review", idempotency="coach:review")
    api.put(f"/api/agents/{agent['id']}/memory", {"text": "Prefers mornings."})
    prepare.will(Answer(body={"context": {"rides": 2}}))

    world.run_until(SOON)

    [run], [before], [woken], [after] = (
        api.runs(guild),
        prepare.calls,
        endpoint.calls,
        finalize.calls,
    )
    assert '"context": {"rides": 2}' in woken.data["message"]
    assert run["message"] == woken.data["message"]
    for call in (before, after):
        assert signed_with(lifecycle["signing_secret"], call)
        assert (call.data["trigger"], call.data["memory"]) == ("schedule", "Prefers mornings.")
        assert call.data["principal"]["name"] == "On call"
    keys = {call.data["idempotency_key"] for call in (before, woken, after)}
    assert keys == {"coach:review:2027-03-01T09:00:00Z"}
    outcome = after.data["outcome"]
    assert (outcome["status"], outcome["output"]) == ("succeeded", "Done.")
    assert api.get(f"/api/runs/{run['id']}/hooks")["finalize"] == "done"


def test_a_skipped_run_never_reaches_the_agent(world, api, guild, endpoint, routine, prepare):
    prepare.will(Answer(body={"skip": True, "reason": "No new rides."}))

    world.run_until(SOON)

    [run] = api.runs(guild)
    assert (run["status"], run["reason"], run["detail"]) == ("skipped", "hook", "No new rides.")
    assert endpoint.calls == []


def test_the_state_advances_only_when_the_run_succeeds(
    world, api, guild, endpoint, routine, prepare, finalize
):
    prepare.will(
        Answer(body={"state": 1}),
        Answer(body={"state": 2}),
        Answer(body={"state": 3, "skip": True}),
        Answer(body={}),
    )
    endpoint.will(Answer(), Answer(500))
    finalize.will(Answer(body="OK"), *(Answer(body={"state": n}) for n in (20, 30, 40)))

    world.run_until(SOON + timedelta(hours=4))

    assert [call.data["state"] for call in prepare.calls] == [None, 1, 1, 1, 40]
    assert api.get(f"{path_of(routine)}/hook-state")["state"] == 40
    api.delete(f"{path_of(routine)}/hook-state")
    assert api.get(f"{path_of(routine)}/hook-state")["state"] is None
    api.delete(path_of(routine))
    assert world.store.query(HookState, guild["id"]) == []


def test_a_queued_run_sees_the_state_that_the_last_finalize_left(
    world, api, guild, agent, lifecycle, prepare, finalize
):
    api.routine(agent, lifecycle="coach.review", event={"type": "ride"})
    finalize.usual = lambda call: Answer(body={"state": (call.data["state"] or 0) + 1})
    for number in range(3):
        api.post(f"/api/guilds/{guild['id']}/events", {"id": number, "type": "ride"})

    world.drain()

    assert [call.data["state"] for call in prepare.calls] == [None, 1, 2]
    assert len(finalize.calls) == 3


def test_a_step_that_finished_is_not_repeated(
    world, api, guild, endpoint, routine, prepare, finalize
):
    prepare.will(HANG_UP, Answer(body={"context": "Two rides"}))
    endpoint.will(Answer(503))
    finalize.will(Answer(500), HANG_UP)

    world.run_until(NINE + timedelta(minutes=30))

    [run] = api.runs(guild)
    assert run["status"] == "succeeded"
    assert [len(each.calls) for each in (prepare, endpoint, finalize)] == [2, 2, 3]
    assert all("Two rides" in call.data["message"] for call in endpoint.calls)
    assert len({call.headers["webhook-id"] for call in finalize.calls}) == 1


def test_a_late_finalize_does_not_put_the_state_back(world, api, routine, finalize):
    late = Answer(503, headers={"Retry-After": "5400"})
    finalize.will(late, Answer(body={"state": "ten"}), Answer(body={"state": "nine"}))

    world.run_until(NINE + timedelta(minutes=100))

    assert len(finalize.calls) == 3
    assert api.get(f"{path_of(routine)}/hook-state")["state"] == "ten"


@pytest.mark.parametrize(
    ("answer", "calls", "said"),
    [
        (Answer(500, "Down"), 3, "answered 500. Down"),
        (Answer(404), 1, "answered 404"),
        (Answer(body={"skipped": True}), 1, "skipped: There is no such field"),
        (Answer(body="<html>"), 1, "a JSON object"),
        (Answer(body={"state": "x" * 17_000}), 1, "over 16 KB"),
    ],
)
def test_a_run_fails_without_its_agent_if_prepare_does(
    world, api, guild, endpoint, routine, prepare, answer, calls, said
):
    prepare.usual = answer

    world.run_until(SOON)

    [run] = api.runs(guild)
    assert (run["status"], run["reason"], len(prepare.calls)) == ("failed", "hook-failed", calls)
    assert said in run["detail"]
    assert endpoint.calls == []


def test_a_finalize_that_never_works_is_given_up_and_reported(
    world, api, guild, agent, lifecycle, finalize
):
    api.routine(agent, lifecycle="coach.review")
    finalize.usual = Answer(500)

    world.run_until(NINE + timedelta(hours=20))

    [run] = api.runs(guild)
    steps = api.get(f"/api/runs/{run['id']}/hooks")
    assert (run["status"], steps["finalize"], len(finalize.calls)) == ("succeeded", "failed", 8)
    [item] = api.items(f"/api/guilds/{guild['id']}/attention")
    assert item["run_id"] == run["id"]


def test_a_routine_needs_repair_while_its_lifecycle_is_unknown(
    world, api, guild, agent, endpoint, prepare
):
    routine = api.routine(agent, lifecycle="later")
    assert routine["health"]["status"] == "needs-repair"
    world.run_until(SOON)
    assert (api.runs(guild)[0]["reason"], endpoint.calls) == ("needs-repair", [])

    made = api.post(
        f"/api/guilds/{guild['id']}/lifecycles", {"name": "Later", "prepare_url": prepare.url}
    )
    assert api.get(path_of(routine))["health"]["status"] == "ok"

    api.delete(f"/api/lifecycles/{made['id']}")
    assert api.get(path_of(routine))["health"]["status"] == "needs-repair"


def test_a_lifecycle_is_checked_and_keeps_its_secret(
    world, api, guild, lifecycle, routine, prepare
):
    url, path = f"/api/guilds/{guild['id']}/lifecycles", f"/api/lifecycles/{lifecycle['id']}"
    api.refused(409, "POST", url, {"name": "Coach.Review", "prepare_url": prepare.url})
    api.refused(422, "POST", url, {"name": "empty"})
    assert api.refused(422, "PATCH", path, {"finalize_url": "hooks"})["field"] == "finalize_url"
    api.acting_as(api.guild("Other"), "operator").refused(404, "GET", path)
    api.acting_as(guild, "viewer").refused(403, "POST", f"{path}/rotate-secret")

    secret = api.post(f"{path}/rotate-secret")["signing_secret"]
    world.run_until(SOON)

    assert signed_with(secret, prepare.calls[0])
    assert secret not in repr([api.items(url), api.items(f"/api/guilds/{guild['id']}/changes")])


def test_a_real_server_takes_a_signed_event_through_both_hooks(server, endpoint, prepare, finalize):
    api = server.start().api
    guild = api.guild()
    url = f"/api/guilds/{guild['id']}"
    hooks = {"name": "both", "prepare_url": prepare.url, "finalize_url": finalize.url}
    api.post(f"{url}/lifecycles", hooks)
    connection = api.post(f"{url}/connections", {"name": "repo", "kind": "github"})
    api.routine(
        api.agent(guild, endpoint.runner()), lifecycle="both", event={"type": "github.push"}
    )
    body = '{"ref":  "café"}'.encode()
    signature = hmac.digest(connection["secret"].encode(), body, "sha256").hex()
    headers = {"X-GitHub-Event": "push", "X-GitHub-Delivery": "1"}

    api.using(None).post(
        connection["url"].removeprefix(server.url),
        data=body,
        headers=headers | {"X-Hub-Signature-256": f"sha256={signature}"},
    )

    assert finalize.wait_for().data["outcome"]["status"] == "succeeded"
    assert prepare.calls[0].data["event"]["payload"] == {"ref": "café"}
