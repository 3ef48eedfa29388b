import json
import socket
from datetime import timedelta

import pytest
from standardwebhooks import Webhook

from tests.support.clock import NINE, iso
from tests.support.endpoint import HANG_UP, Answer
from tests.support.staging import outcomes, report

PREFIX = "Schedule wake-up: "


@pytest.fixture
def wake(world, api, guild, endpoint):
    """Wakes an agent that gives these answers, and returns its run a minute later."""

    def wake(*answers, **options):
        api.routine(api.agent(guild, endpoint.runner(**options)))
        endpoint.will(*answers)
        world.run_until(NINE + timedelta(minutes=1))
        return api.runs(guild)[0]

    return wake


def signatures(secrets, call):
    run_id = call.headers["webhook-id"]
    return " ".join(Webhook(secret).sign(run_id, NINE, call.body.decode()) for secret in secrets)


def test_the_request_is_as_documented(world, api, guild, agent, endpoint):
    routine = api.routine(agent, reply_to={"chat": 7})
    world.run_until(NINE)

    [call], [run] = endpoint.calls, api.runs(guild)
    expected = {
        "run_id": run["id"],
        "guild_id": guild["id"],
        "agent_id": agent["id"],
        "schedule_id": routine["id"],
        "trigger": "schedule",
        "scheduled_for": iso(NINE),
        "attempt": 1,
        "deadline": iso(NINE + timedelta(minutes=30)),
        "instruction": "Write the digest.",
        "previous_run_at": None,
        "previous_success_at": None,
        "reply_to": {"chat": 7},
    }
    assert (call.json["type"], call.json["timestamp"]) == ("routine.wake", iso(NINE))
    assert {name: call.data[name] for name in expected} == expected
    assert call.data["callback"]["url"] == f"{api.url}/api/runs/{run['id']}/result"
    assert json.loads(call.data["message"].removeprefix(PREFIX)) == {
        "id": routine["id"],
        "cron": "0 9 * * *",
        "instruction": "Write the digest.",
        "previous_run_at": None,
    }
    assert call.headers["webhook-signature"] == signatures([agent["signing_secret"]], call)


def test_after_a_failure_the_agent_is_told_of_its_last_success(world, api, agent, endpoint):
    api.routine(agent)
    endpoint.will(Answer(), Answer(500))

    world.run_until(NINE + timedelta(days=2))

    told = json.loads(endpoint.calls[2].data["message"].removeprefix(PREFIX))
    assert told["previous_run_at"] == iso(NINE + timedelta(days=1))
    assert told["previous_success_at"] == iso(NINE)


@pytest.mark.parametrize(
    ("answer", "output", "cost"),
    [
        (Answer(body="Plain 日本語"), "Plain 日本語", None),
        (Answer(body={"output": "Hi", "cost_usd": 0.25}), "Hi", 0.25),
        (Answer(body={"output": "Hi", "cost_usd": -1}), "Hi", None),
        (Answer(body={"rows": 3}), '{"rows": 3}', None),
        (Answer(204, ""), None, None),
        (
            Answer(body=b"caf\xe9", headers={"Content-Type": "text/plain; charset=latin-1"}),
            "café",
            None,
        ),
        (Answer(body=b"a\0b\xff"), "a\ufffdb\ufffd", None),
    ],
)
def test_an_answer_becomes_the_output(wake, answer, output, cost):
    run = wake(answer)

    assert (run["status"], run["output"], run["cost_usd"]) == ("succeeded", output, cost)


def test_a_long_output_is_cut_and_says_so(wake):
    run = wake(Answer(body="é" * 400_000))

    assert (set(run["output"]), run["output_truncated"]) == ({"é"}, True)
    assert 255 * 1024 < len(run["output"].encode()) <= 256 * 1024


@pytest.mark.parametrize(
    ("answer", "idempotent", "calls", "reason"),
    [
        (Answer(429), False, 3, "overloaded"),
        (Answer(503), False, 3, "overloaded"),
        (Answer(503, headers={"Retry-After": "86400"}), False, 1, "overloaded"),
        (Answer(500), True, 1, "agent-error"),
        (Answer(404), False, 1, "agent-error"),
        (Answer(307, headers={"Location": "/elsewhere"}), False, 1, "agent-error"),
        (Answer(504), False, 1, "outcome-unknown"),
        (Answer(504), True, 3, "outcome-unknown"),
        (HANG_UP, False, 1, "outcome-unknown"),
        (HANG_UP, True, 3, "outcome-unknown"),
        (Answer(body="x" * 1_100_000), True, 1, "bad-reply"),
    ],
)
def test_an_agent_is_called_again_only_when_safe(wake, endpoint, answer, idempotent, calls, reason):
    run = wake(*[answer] * 4, idempotent=idempotent)

    assert (run["status"], run["reason"]) == ("failed", reason)
    assert [call.data["attempt"] for call in endpoint.calls] == list(range(1, calls + 1))
    assert {call.headers["webhook-id"] for call in endpoint.calls} == {run["id"]}
    assert len({call.data["callback"]["token"] for call in endpoint.calls}) == 1


def test_retry_after_is_waited_for(wake, endpoint):
    run = wake(Answer(429, headers={"Retry-After": "40"}))

    assert run["status"] == "succeeded"
    assert endpoint.calls[1].json["timestamp"] == iso(NINE + timedelta(seconds=40))


def test_an_agent_that_is_down_is_tried_three_times(wake):
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        run = wake(url=f"http://127.0.0.1:{unlistening.getsockname()[1]}/")

    assert (run["reason"], run["attempt"]) == ("unreachable", 3)
    assert "connection refused" in run["detail"]


def test_a_wait_that_is_too_long_ends_with_the_cure(wake, endpoint, monkeypatch):
    monkeypatch.setattr("functions.fire.calling.LONGEST_WAIT", timedelta(seconds=0.3))

    run = wake(lambda _: endpoint.closing.wait(), idempotent=True)

    assert (run["reason"], run["attempt"]) == ("time-limit", 1)
    assert "202" in run["detail"]


def test_a_202_is_settled_by_the_callback(wake, api, guild, endpoint):
    assert wake(Answer(202))["status"] == "running"

    first = report(api, endpoint.calls[0], output="Later.", usage={"input_tokens": 9})
    again = report(api, endpoint.calls[0], output="Something else.")

    assert first.json() == again.json()
    assert (first.json()["output"], first.json()["usage"]["input_tokens"]) == ("Later.", 9)
    assert report(api, endpoint.calls[0], "failed").status_code == 409


def test_the_callback_may_come_before_the_202(wake, api):
    def report_first(call):
        report(api, call, "failed", error="No data.")
        return Answer(202)

    run = wake(report_first)

    assert (run["status"], run["detail"]) == ("failed", "No data.")


def test_a_callback_token_is_good_for_its_own_run_alone(world, api, guild, agent, endpoint):
    api.routine(agent)
    endpoint.usual = Answer(202)
    world.run_until(NINE + timedelta(days=1))
    earlier, later = (call.data for call in endpoint.calls)
    holder = api.using(earlier["callback"]["token"])

    holder.refused(403, "POST", f"/api/runs/{later['run_id']}/result", {"status": "failed"})
    holder.refused(403, "GET", f"/api/agents/{agent['id']}/schedules")
    assert outcomes(api, guild)[1] == ("running", None)


def test_an_existing_endpoint_works_unchanged(wake, endpoint):
    run = wake(
        Answer(body={"choices": [{"text": "Hello"}]}),
        headers={"X-Api-Key": "a-secret-key"},
        body={"prompt": 'Say "{{instruction}}"', "try": "{{attempt}}"},
        output_path="choices.0.text",
    )

    assert endpoint.calls[0].json == {"prompt": 'Say "Write the digest."', "try": 1}
    assert endpoint.calls[0].headers["x-api-key"] == "a-secret-key"
    assert run["output"] == "Hello"


def test_a_202_can_mean_done(wake):
    assert wake(Answer(202), completion="accepted")["status"] == "succeeded"


def test_a_credential_that_an_error_repeats_is_not_kept(wake):
    run = wake(Answer(401, "Bad key a-secret-key"), headers={"X-Api-Key": "a-secret-key"})

    assert run["detail"] == "The agent answered 401. Bad key ********"


@pytest.mark.parametrize(("path", "kept"), [("/wake", "a-secret-key"), ("/other", None)])
def test_credentials_do_not_follow_a_new_address(world, api, guild, endpoint, path, kept):
    agent = api.agent(guild, endpoint.runner(headers={"X-Api-Key": "a-secret-key"}))
    api.routine(agent)

    api.patch(f"/api/agents/{agent['id']}", {"runner": endpoint.runner(url=endpoint.url + path)})
    world.run_until(NINE)

    assert endpoint.calls[0].headers.get("x-api-key") == kept


@pytest.mark.parametrize(("grace", "signers"), [(7200, 2), (60, 1)])
def test_a_rotated_secret_signs_too_for_its_grace(world, api, agent, endpoint, grace, signers):
    api.routine(agent)
    new = api.post(f"/api/agents/{agent['id']}/rotate-secret", {"grace_seconds": grace})

    world.run_until(NINE)

    secrets = [new["signing_secret"], agent["signing_secret"]][:signers]
    assert endpoint.calls[0].headers["webhook-signature"] == signatures(secrets, endpoint.calls[0])
