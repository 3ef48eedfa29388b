"""The handlers as Lambda calls them, on moto."""

from types import SimpleNamespace

import boto3
import pytest
from botocore.stub import Stubber

from functions.api import handler as api_function
from functions.fire import handler as fire_function
from functions.ticker import handler as ticker_function
from infra.aws.template import ROOT
from shared import deployed
from shared.rules.errors import Unavailable
from shared.runtime import SLICE, FireEvent
from shared.store.records.runs import Run
from shared.store.table import Due
from tests.support.api import ADMIN_TOKEN, Api
from tests.support.clock import FakeClock
from tests.support.deployment import sample
from tests.support.stack import FUNCTIONS, Stack

CONTEXT = SimpleNamespace(get_remaining_time_in_millis=lambda: 60_000)
HANDLERS = {"api": api_function, "ticker": ticker_function, "fire": fire_function}
SAMPLES = sorted(path.stem for path in (ROOT / "events").glob("*.json") if path.stem != "env")


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    clock = FakeClock()
    monkeypatch.setattr(deployed, "Clock", lambda: clock)
    return clock


@pytest.fixture
def api():
    return Api("https://routines.test", handle=lambda e: api_function.handler(e, CONTEXT))


def put_token(stack, token):
    boto3.client("secretsmanager").put_secret_value(
        SecretId=stack.ref("AdminToken"), SecretString=token
    )


@pytest.mark.parametrize("name", SAMPLES)
def test_each_sample_event_does_its_work(in_lambda, name):
    put_token(in_lambda(), "sample-admin-token")
    function = name.partition("-")[0]

    reply = HANDLERS[function].handler(sample(name), CONTEXT)

    if function == "api":
        assert reply["statusCode"] in (200, 201)
    else:
        shift = deployed.runtime().shift()
        assert shift.holder
        assert bool(shift.ticked_at) is (function == "ticker")


def test_the_env_file_sets_only_variables_that_sam_local_will_pass_on():
    declared = {name for function in FUNCTIONS for name in Stack().environment(function)}

    assert sample("env")["Parameters"].keys() <= declared


def test_a_capped_stack_sends_work_to_fire_through_its_queue(in_lambda, api):
    queue = in_lambda().ref("FireQueue")
    guild = api.guild()
    routine = api.routine(api.agent(guild), at="2027-03-01T08:00:20Z")

    while messages := boto3.client("sqs").receive_message(QueueUrl=queue).get("Messages"):
        fire_function.handler({"Records": [{"body": messages[0]["Body"]}]}, CONTEXT)

    assert [(run["schedule_id"], run["status"]) for run in api.runs(guild)] == [
        (routine["id"], "succeeded")
    ]


def test_the_status_has_the_accounts_concurrency(in_lambda, api):
    in_lambda()
    limits = {"ConcurrentExecutions": 10, "UnreservedConcurrentExecutions": 8}

    with Stubber(deployed.client("lambda")) as lambda_api:
        lambda_api.add_response("get_account_settings", {"AccountLimit": limits})
        status = api.get("/api/status")

    assert status["concurrency"] == {"quota": 10, "unreserved": 8, "fire_cap": 3}


def test_a_whole_slice_fits_in_one_message():
    due = Due(1_803_891_600_000, Run.key_of("gld_0123456789", "run_" + "0" * 200))

    assert len(FireEvent(due=(due,) * SLICE).model_dump_json()) < 256 * 1024


def test_a_rotated_token_replaces_the_old_one_within_a_minute(in_lambda, api, clock):
    stack = in_lambda()
    api.guild()

    put_token(stack, "the-next-token")
    clock.advance(seconds=60)

    api.using(ADMIN_TOKEN).refused(401, "GET", "/api/guilds")
    assert api.using("the-next-token").items("/api/guilds")


def test_while_secrets_manager_is_down_no_run_is_started_and_the_api_says_to_retry(in_lambda, api):
    stack = in_lambda()
    for key in ("AdminToken", "SealingKey"):
        boto3.client("secretsmanager").delete_secret(SecretId=stack.ref(key))

    assert api.refused(503, "GET", "/api/guilds")["code"] == "unavailable"
    with pytest.raises(Unavailable):
        fire_function.handler({"runs": ["run_0"]}, CONTEXT)
