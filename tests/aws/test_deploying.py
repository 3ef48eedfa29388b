from datetime import UTC, datetime
from types import SimpleNamespace

import boto3
import pytest
from botocore.stub import Stubber

from infra.aws import deploying
from infra.aws.deploying import CAP, Stack, fire_cap, read_parameters
from shared.rules.errors import Conflict, Invalid

RESERVING = {CAP: "0", "ApiConcurrency": "100"}


@pytest.mark.parametrize(
    ("unreserved", "deployed", "given", "cap"),
    [
        (10, {}, {}, 3),
        (5, {}, {}, 2),
        (50, {}, {}, 10),
        (203, {}, {}, 50),
        (204, {}, {}, 0),
        (1000, {}, {}, 0),
        (896, {}, {}, 0),
        (1000, {CAP: "3", "ApiConcurrency": "100"}, {}, 0),
        (100, RESERVING, {}, 0),
        (100, RESERVING, {"ApiConcurrency": "101"}, 50),
        (150, {}, {"ApiConcurrency": "20"}, 0),
    ],
)
def test_concurrency_is_reserved_only_where_lambda_would_allow_it(unreserved, deployed, given, cap):
    assert fire_cap(unreserved, deployed, given) == cap


@pytest.mark.parametrize(
    "typed",
    [
        "AlarmEmail=ops@example.com AllowedModels=meta.*,amazon.*",
        "  alarmemail='ops@example.com'\n AllowedModels=meta.*, amazon.* ",
    ],
)
def test_parameters_are_read_as_people_type_them(typed):
    expected = {"AlarmEmail": "ops@example.com", "AllowedModels": "meta.*,amazon.*"}

    assert read_parameters(typed) == expected


@pytest.mark.parametrize(
    "typed",
    ["AlarmMail=a@b", "AlarmEmail", "AlarmEmail='a", "ApiConcurrency=x", "RetentionDays=1.5"],
)
def test_a_parameter_that_sam_would_ignore_or_choke_on_is_refused(typed):
    with pytest.raises(Invalid, match="PARAMETERS"):
        read_parameters(typed)


def test_a_number_may_be_written_as_the_docs_write_it():
    assert read_parameters("WarmWriteUnits=12,000") == {"WarmWriteUnits": "12000"}


@pytest.fixture
def deploy(monkeypatch):
    """Over a stack in some state, on an account with a quota of 10. Gives SAM's commands."""

    def deploy(status, deployed, given):
        clients = {name: boto3.client(name) for name in ("cloudformation", "lambda")}
        stubs = {name: Stubber(client) for name, client in clients.items()}
        described = {
            "StackName": "second",
            "CreationTime": datetime.now(UTC),
            "StackStatus": status,
            "Parameters": [{"ParameterKey": k, "ParameterValue": v} for k, v in deployed.items()],
            "Outputs": [{"OutputKey": "Url", "OutputValue": "https://example.com"}],
        }
        for _ in range(4):
            stubs["cloudformation"].add_response("describe_stacks", {"Stacks": [described]})
        limits = {"AccountLimit": {"UnreservedConcurrentExecutions": 10}}
        stubs["lambda"].add_response("get_account_settings", limits)
        commands = []
        monkeypatch.setattr(deploying, "_sam", lambda *words: commands.append(" ".join(words)))
        session = SimpleNamespace(client=clients.get, region_name="eu-west-1")
        with stubs["cloudformation"], stubs["lambda"]:
            return deploying.deploy(Stack("second", session), given), commands

    return deploy


def test_a_deploy_builds_caps_fire_and_tells_the_address_the_token_and_the_quota(deploy):
    told, commands = deploy("UPDATE_ROLLBACK_COMPLETE", {CAP: "3"}, {"WarmWriteUnits": "4000"})

    assert commands == [
        "build",
        "deploy --stack-name second --region eu-west-1 --s3-prefix second "
        '--parameter-overrides WarmWriteUnits="4000" FireConcurrencyCap="3"',
    ]
    for text in ("https://example.com", "make -s token STACK=second", "L-B99A9384"):
        assert text in told


def test_after_a_failed_first_deploy_the_cure_is_named(deploy):
    with pytest.raises(Conflict, match="sam delete --stack-name second --region eu-west-1"):
        deploy("ROLLBACK_COMPLETE", RESERVING, {})


@pytest.mark.parametrize(("deployed", "given", "least"), [(0, 3999, 4000), (9000, 8000, 9000)])
def test_warm_throughput_that_dynamodb_would_refuse_is_refused_first(
    deploy, deployed, given, least
):
    with pytest.raises(Invalid, match=f"Give {least} or more"):
        deploy("CREATE_COMPLETE", {"WarmWriteUnits": str(deployed)}, {"WarmWriteUnits": str(given)})


@pytest.mark.parametrize("name", ["", "my_stack", "1st", "x" * 58])
def test_a_stack_name_that_cannot_name_the_functions_is_refused(name):
    with pytest.raises(Invalid, match="STACK"):
        Stack.named(name)


def test_the_region_is_the_one_that_the_aws_cli_would_use(monkeypatch):
    monkeypatch.setenv("AWS_REGION", "eu-west-3")

    assert Stack.named("routines").session.region_name == "eu-west-3"
