"""A plugin for a run of the whole suite: it fails if a role has a right that no test saw used."""

from fnmatch import fnmatchcase

import pytest

_BY_LAMBDA_ITSELF = ("logs:", "sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes")
_used = set()


@pytest.fixture(autouse=True)
def _reporting_aws_calls(aws_calls, request):
    yield
    # A report's properties come back from xdist's workers.
    request.node.user_properties.append(("aws_calls", sorted(aws_calls)))


def pytest_runtest_logreport(report):
    _used.update(map(tuple, dict(report.user_properties).get("aws_calls", ())))


def pytest_sessionfinish(session, exitstatus):
    if exitstatus or hasattr(session.config, "workerinput"):
        return
    if rights := unused(_used):
        print("\ntemplate.yaml allows what no test used:", *rights, sep="\n")
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


def unused(calls):
    """Of each statement, the actions that were never used on any of its resources."""
    # Not at the top: a plugin loads before conftest.py has shut out the real environment.
    from tests.support.rights import STACK
    from tests.support.stack import FUNCTIONS, listed

    # The queue and the direct invoke are two ways for the one call that starts fire.
    direct = ("lambda:InvokeFunction", STACK.arn("FireFunction"))
    queued = ("sqs:SendMessage", STACK.arn("FireQueue"))
    calls = calls | {(call[0], *queued) for call in calls if call[1:] == direct}
    # Kept though no test sees them used: a claim can end a run, by the same code as in fire.
    calls |= {
        ("ticker", f"dynamodb:{verb}", STACK.arn("Table")) for verb in ("Query", "DeleteItem")
    }
    return [
        (function, action, statement["Resource"])
        for function in FUNCTIONS
        for statement in STACK.statements(function)
        if statement["Effect"] == "Allow" and statement["Resource"] != STACK.arn("FailedInvokes")
        for action in listed(statement["Action"])
        if not action.startswith(_BY_LAMBDA_ITSELF)
        and not any(
            call[:2] == (function, action) and fnmatchcase(call[2], resource)
            for call in calls
            for resource in listed(statement["Resource"])
        )
    ]
