import boto3
import pytest

from functions.ticker import handler as ticker
from shared.settings import Settings
from tests.aws.every_right import unused
from tests.support.clock import NINE
from tests.support.engines import both_engines
from tests.support.stack import FUNCTIONS, Stack, listed

LAMBDA = "arn:aws:lambda:us-east-1:123456789012:function:"
RUNTIME = "arn:aws:bedrock-agentcore:us-east-1:123456789012:runtime/"


@both_engines
def test_the_calls_of_each_function_are_recorded(world, api, guild, aws_calls):
    api.routine(api.agent(guild))

    world.run_until(NINE)

    assert {
        ("api", "secretsmanager:GetSecretValue"),
        ("ticker", "dynamodb:Query"),
        ("ticker", "dynamodb:PutItem"),
        ("ticker", "lambda:InvokeFunction"),
        ("fire", "dynamodb:BatchGetItem"),
        ("fire", "secretsmanager:GetSecretValue"),
    } <= {call[:2] for call in aws_calls}


@pytest.mark.parametrize("engine", ["dynamodb"])
def test_a_call_that_the_role_does_not_allow_is_caught(world, aws_calls, monkeypatch):
    def overreach(*_, **__):
        boto3.client("dynamodb").scan(TableName="routines")
        world.rt.vault.sign("any", "thing")

    monkeypatch.setattr(ticker.Watch, "stand", overreach)

    world.tick()

    assert [call[:2] for call in aws_calls.denied()] == [
        ("ticker", "dynamodb:Scan"),
        ("ticker", "secretsmanager:GetSecretValue"),
    ]
    aws_calls.clear()


def test_a_right_counts_as_used_only_by_its_own_function_on_its_own_resource():
    topic = Stack().arn("Alerts")
    publishing = ("fire", "sns:Publish", topic)

    assert publishing in unused({("api", "sns:Publish", topic), ("fire", "sns:Publish", "other")})
    assert publishing not in unused({publishing})


@pytest.mark.parametrize("function", FUNCTIONS)
def test_no_right_is_a_wildcard_but_for_the_one_that_has_no_resource(function):
    for statement in Stack().statements(function):
        assert not [action for action in listed(statement["Action"]) if "*" in action]
        assert "*" not in listed(statement["Resource"]) or (
            statement["Action"] == "lambda:GetAccountSettings"
        )


@pytest.mark.parametrize(
    ("allowed", "target", "expected"),
    [
        ("", f"{LAMBDA}scribe", False),
        ("", f"{RUNTIME}scribe-1", False),
        (f"{LAMBDA}scribe", f"{LAMBDA}scribe", True),
        (f"{LAMBDA}scribe", f"{LAMBDA}scribe-2", False),
        (f"{LAMBDA}scribe", f"{LAMBDA}scribe:live", False),
        (f"{LAMBDA}other, {LAMBDA}scribe:*", f"{LAMBDA}scribe:live", True),
        (f"{LAMBDA}*", f"{LAMBDA}routines-api", False),
        (f"{LAMBDA}*", f"{LAMBDA}routines-ticker:1", False),
        (f"{RUNTIME}scribe-1,{LAMBDA}other", f"{RUNTIME}scribe-1", True),
        (f"{LAMBDA}other,{RUNTIME}scribe-1", f"{RUNTIME}scribe-1", True),
    ],
)
def test_the_role_and_the_check_at_save_agree_on_targets(allowed, target, expected):
    stack = Stack(AllowedTargets=allowed)
    needs = [("lambda:InvokeFunction", target)]
    if target.startswith(RUNTIME):
        resources = (target, f"{target}/runtime-endpoint/DEFAULT")
        needs = [("bedrock-agentcore:InvokeAgentRuntime", each) for each in resources]

    assert all(stack.allows("fire", *need) for need in needs) is expected
    assert Settings.from_environment(stack.environment("api")).allows_target(target) is expected
    assert not any(stack.allows(other, *need) for other in ("api", "ticker") for need in needs)


@pytest.mark.parametrize(
    ("allowed", "expected"),
    [("*", True), ("none", False), ("meta.*,amazon.nova-*", True), ("amazon.titan-*", False)],
)
@pytest.mark.parametrize("prefix", ["", "eu.", "global."])
def test_the_role_and_the_check_at_save_agree_on_models(allowed, prefix, expected):
    stack, model = Stack(AllowedModels=allowed), "amazon.nova-pro-v1:0"
    region = "" if prefix == "global." else "eu-west-3"
    needs = [f"arn:aws:bedrock:{region}::foundation-model/{model}"]
    needs += [f"arn:aws:bedrock:us-east-1:123456789012:inference-profile/{prefix}{model}"]

    assert all(stack.allows("fire", "bedrock:InvokeModel", need) for need in needs) is expected
    settings = Settings.from_environment(stack.environment("api"))
    assert settings.allows_model(prefix + model) is expected
