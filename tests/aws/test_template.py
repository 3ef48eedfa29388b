import pytest

from infra.aws.template import template
from shared.rules.runs import LONGEST_WAIT
from shared.runtime import HORIZON
from shared.settings import Settings
from tests.support.stack import FUNCTIONS, Stack

KEY = "arn:aws:secretsmanager:us-east-1:123456789012:secret:old-key-AbCdEf"
EVERYTHING = {
    "AlarmEmail": "ops@example.com",
    "FireConcurrencyCap": 0,
    "WarmWriteUnits": 8000,
    "ExistingTable": "restored",
    "ExistingSealingKey": KEY,
}


@pytest.mark.parametrize("parameters", [{}, EVERYTHING])
def test_two_stacks_in_one_account_share_no_name(parameters):
    def names(stack):
        return {
            value
            for properties in stack.resources().values()
            for key, value in properties.items()
            if key.endswith("Name") and key not in ("MetricName", "StageName")
        }

    assert names(Stack("one", **parameters))
    assert not names(Stack("one", **parameters)) & names(Stack("two", **parameters))


def test_by_default_nothing_is_reserved_and_the_queue_caps_fire():
    stack = Stack()

    assert not any("ReservedConcurrentExecutions" in stack.function(name) for name in FUNCTIONS)
    assert stack.properties("FireFromQueue")["ScalingConfig"] == {"MaximumConcurrency": "3"}
    assert stack.properties("FireFromQueue")["BatchSize"] == 1
    assert stack.properties("FireQueue")["VisibilityTimeout"] >= stack.function("fire")["Timeout"]


def test_without_the_cap_the_ticker_and_the_api_have_reservations_and_there_is_no_queue():
    stack = Stack(FireConcurrencyCap=0)

    assert all("ReservedConcurrentExecutions" in stack.function(name) for name in ("api", "ticker"))
    assert not {"FireQueue", "FireFromQueue"} & stack.resources().keys()


def test_the_table_and_its_key_outlive_the_stack():
    for key in ("Table", "SealingKey"):
        assert template()["Resources"][key]["DeletionPolicy"].startswith("Retain")
        assert template()["Resources"][key]["UpdateReplacePolicy"] == "Retain"
    recovery = Stack().properties("Table")["PointInTimeRecoverySpecification"]
    assert recovery == {"PointInTimeRecoveryEnabled": True}


def test_a_stack_can_take_over_a_restored_table_and_its_key():
    stack = Stack(**EVERYTHING)
    table = "arn:aws:dynamodb:us-east-1:123456789012:table/restored"

    for name in ("api", "fire"):
        assert stack.environment(name)["ROUTINES_TABLE"] == "restored"
        assert stack.environment(name)["ROUTINES_SEALING_KEY_SECRET"] == KEY
        assert stack.allows(name, "dynamodb:Query", f"{table}/index/due")
        assert stack.allows(name, "secretsmanager:GetSecretValue", KEY)


@pytest.mark.parametrize("function", FUNCTIONS)
def test_the_default_settings_are_the_safe_ones(function):
    settings = Settings.from_environment(Stack().environment(function))

    assert (settings.reach, settings.allowed_targets) == ("public", ())
    assert settings.retention_days == Settings().retention_days
    assert settings.public_url.startswith("https://")


def test_each_function_outlasts_its_longest_wait():
    assert Stack().function("fire")["Timeout"] > LONGEST_WAIT.total_seconds() + 15
    assert Stack().function("ticker")["Timeout"] > HORIZON.total_seconds() + 30
    assert Stack().function("api")["Timeout"] < 30
