"""Lambda functions and AgentCore runtimes, through boto3 to a server that speaks for AWS."""

from urllib.parse import quote

import pytest

from tests.support.endpoint import HANG_UP, Answer
from tests.support.models import Bedrock
from tests.support.world import World

FUNCTIONS = "arn:aws:lambda:eu-west-1:123456789012:function:"
FUNCTION = f"{FUNCTIONS}agent-scribe"
RUNTIME = "arn:aws:bedrock-agentcore:eu-west-1:123456789012:runtime/scribe-a1B2c3D4e5"
RUNNERS = [{"kind": "lambda", "arn": FUNCTION}, {"kind": "agentcore", "arn": RUNTIME}]


@pytest.fixture
def world(table):
    targets = f"{FUNCTIONS}agent-*, {FUNCTIONS}prod-*, {RUNTIME}"
    return World(table, stack="prod", allowed_targets=targets, allowed_models="amazon.nova-*")


@pytest.fixture
def guild(api):
    return api.guild(allowed_targets=[f"{FUNCTIONS}*", RUNTIME])


def refusal(api, guild, runner):
    body = {"name": "Scribe", "runner": runner}
    return api.refused(422, "POST", f"/api/guilds/{guild['id']}/agents", body)["detail"]


@pytest.mark.parametrize("runner", RUNNERS)
def test_a_target_gets_the_wake_up_once_and_answers_as_a_webhook_does(
    world, api, guild, aws_at, wake, runner
):
    routine = api.routine(api.agent(guild, runner))
    aws_at.will(Answer(429), Answer(body={"output": "Done", "cost_usd": 0.5}), HANG_UP)

    first = wake(routine)
    assert len(aws_at.calls) == 1
    world.run_for(seconds=3)
    second = wake(routine)
    world.run_for(minutes=1)

    first = api.get(f"/api/runs/{first['id']}")
    assert (first["output"], first["cost_usd"], first["attempt"]) == ("Done", 0.5, 2)
    assert (second["reason"], len(aws_at.calls)) == ("outcome-unknown", 3)
    call = aws_at.calls[1]
    assert (call.json["type"], call.data["run_id"]) == ("routine.wake", first["id"])
    assert quote(runner["arn"], safe="") in call.path
    assert "/eu-west-1/" in call.headers["authorization"]


def test_what_a_function_returns_or_raises(api, guild, aws_at, wake):
    routine = api.routine(api.agent(guild, RUNNERS[0]))
    raised = {"errorType": "KeyError", "errorMessage": "'x'"}
    aws_at.will(
        Answer(body='"Text"'),
        Answer(body="null"),
        Answer(body={"statusCode": 200, "body": '{"output": "Wrapped"}'}),
        Answer(body=raised, headers={"X-Amz-Function-Error": "Unhandled"}),
        Answer(404, {"Message": "Function not found"}),
        Answer(body={"statusCode": 202}),
    )

    runs = [wake(routine) for _ in range(6)]

    assert [run["output"] for run in runs[:3]] == ["Text", None, "Wrapped"]
    assert runs[3]["detail"] == "The function failed. KeyError: 'x'"
    assert "Function not found" in runs[4]["detail"]
    assert runs[5]["status"] == "running"


@pytest.mark.parametrize(
    ("runner", "status", "error", "expected"),
    [
        (RUNNERS[0], 502, "ResourceNotReadyException", ("succeeded", None, 2)),
        (RUNNERS[1], 409, "RetryableConflictException:http://internal/", ("succeeded", None, 2)),
        (RUNNERS[0], 502, "KMSDisabledException", ("failed", "agent-error", 1)),
        (RUNNERS[1], 500, "InternalServerException", ("failed", "outcome-unknown", 1)),
    ],
)
def test_an_error_of_aws_is_retried_only_if_the_target_did_not_run_and_soon_may(
    world, api, guild, aws_at, wake, runner, status, error, expected
):
    aws_at.will(Answer(status, headers={"x-amzn-ErrorType": error}), Answer(body='"Done"'))

    wake(api.routine(api.agent(guild, runner)))
    world.run_for(seconds=10)

    [run] = api.runs(guild)
    assert (run["status"], run["reason"], len(aws_at.calls)) == expected


def test_a_runtime_has_a_session_for_each_run_and_may_stream(api, guild, aws_at, wake):
    routine = api.routine(api.agent(guild, RUNNERS[1] | {"body": {"prompt": "{{instruction}}"}}))
    stream = {"Content-Type": "text/event-stream"}
    aws_at.will(
        Answer(body='data: "The "\n\ndata: {"tool": "x"}\n\ndata: "digest"\n\n', headers=stream),
        Answer(body='data: {"step": 1}\r\n\r\ndata: {"output": "Last"}\r\n\r\n', headers=stream),
    )

    assert [wake(routine)["output"] for _ in range(2)] == ["The digest", "Last"]
    assert aws_at.calls[0].json == {"prompt": "Write the digest."}
    sessions = {c.headers["x-amzn-bedrock-agentcore-runtime-session-id"] for c in aws_at.calls}
    assert len(sessions) == 2


def test_what_is_not_allowed_is_refused_at_save(api, guild):
    def function(name):
        return {"kind": "lambda", "arn": FUNCTIONS + name}

    assert "the stack's parameter AllowedTargets" in refusal(api, guild, function("payroll"))
    assert "own functions" in refusal(api, guild, function("prod-fire:live"))
    assert "allowed_targets" in refusal(api, api.guild("Other"), RUNNERS[0])
    assert "Give an ARN" in refusal(api, guild, {"kind": "lambda", "arn": "agent-scribe"})
    other = {"kind": "model", "model": "bedrock:anthropic.claude-opus"}
    assert "the stack's parameter AllowedModels" in refusal(api, guild, other)
    routine = api.routine(api.agent(guild, Bedrock().runner(None)))
    path = f"/api/agents/{routine['agent_id']}"
    for edited in (path, f"{path}/schedules/{routine['id']}"):
        assert (
            "AllowedModels" in api.refused(422, "PATCH", edited, {"model": "meta.llama"})["detail"]
        )


def test_only_an_admin_grants_a_target(api, guild):
    operator, path = api.acting_as(guild, "operator"), f"/api/guilds/{guild['id']}"

    operator.refused(403, "PUT", path, {"allowed_targets": ["*"]})
    operator.put(path, {"name": "Renamed", "allowed_targets": guild["allowed_targets"]})


def test_a_target_that_is_taken_away_is_not_called(world, api, guild, aws_at):
    for runner in RUNNERS:
        api.routine(api.agent(guild, runner))

    api.put(f"/api/guilds/{guild['id']}", {"allowed_targets": [RUNTIME]})
    world.rt.settings.__dict__["allowed_targets"] = (FUNCTION,)
    world.run_for(hours=2)

    assert [run["reason"] for run in api.runs(guild)] == ["needs-repair"] * 2
    assert aws_at.calls == []


def test_a_retry_does_not_call_a_target_taken_away_meanwhile(world, api, guild, aws_at, wake):
    aws_at.will(Answer(429))
    wake(api.routine(api.agent(guild, RUNNERS[0])))

    api.put(f"/api/guilds/{guild['id']}", {"allowed_targets": []})
    world.run_for(minutes=1)

    assert (api.runs(guild)[0]["reason"], len(aws_at.calls)) == ("needs-repair", 1)
