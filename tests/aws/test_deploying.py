import pytest

from infra.aws.deploying import CAP, Stack, fire_cap, read_parameters
from shared.rules.errors import Invalid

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
    "typed", ["AlarmMail=a@b", "AlarmEmail", "AlarmEmail='a", "ApiConcurrency=x"]
)
def test_a_parameter_that_sam_would_ignore_or_choke_on_is_refused(typed):
    with pytest.raises(Invalid, match="PARAMETERS"):
        read_parameters(typed)


@pytest.mark.parametrize("name", ["", "my_stack", "1st", "x" * 58])
def test_a_stack_name_that_cannot_name_the_functions_is_refused(name):
    with pytest.raises(Invalid, match="STACK"):
        Stack.named(name)


def test_the_region_is_the_one_that_the_aws_cli_would_use(monkeypatch):
    monkeypatch.setenv("AWS_REGION", "eu-west-3")

    assert Stack.named("routines").session.region_name == "eu-west-3"
