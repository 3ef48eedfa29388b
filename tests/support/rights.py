"""Every AWS call that a function makes in any test, held against its role in template.yaml.

On SQLite and with the tests' own vault, it is the call that the same work makes on AWS.
"""

import contextvars
import re
from concurrent.futures import ThreadPoolExecutor
from functools import cache, wraps
from importlib import import_module

import pytest
from botocore.client import BaseClient

from shared.runtime import Runtime
from shared.store.sqlite import SqliteTable
from shared.vault import Vault
from tests.support.stack import ACCOUNT, FUNCTIONS, REGION, Stack

STACK = Stack(
    AllowedTargets="arn:aws:lambda:*:*:function:*,arn:aws:bedrock-agentcore:*:*:runtime/*"
)
_TABLE = STACK.arn("Table")
_ACTIONS = {"bedrock:Converse": "bedrock:InvokeModel", "lambda:Invoke": "lambda:InvokeFunction"}
_function = contextvars.ContextVar("function", default=None)
_allows = cache(STACK.allows)


class Calls(set):
    """Of (function, action, resource)."""

    def note(self, needs):
        if function := _function.get():
            self.update((function, *need) for need in needs)

    def denied(self):
        return sorted(call for call in self if not _allows(*call))


@pytest.fixture(autouse=True)
def aws_calls():
    calls = Calls()
    with pytest.MonkeyPatch.context() as patch:
        _follow_functions(patch)
        for owner, name, needs in _WATCHED:
            patch.setattr(owner, name, _noting(getattr(owner, name), needs, calls))
        patch.setattr(Vault, "__init__", _watching_the_token(Vault.__init__, calls))
        yield calls
    assert not calls.denied(), f"template.yaml does not allow: {calls.denied()}"


def _follow_functions(patch):
    for function in FUNCTIONS:
        module = import_module(f"functions.{function}.handler")
        for name in ("handler", "handle"):
            patch.setattr(module, name, _running_as(function, getattr(module, name)))
    submit = ThreadPoolExecutor.submit

    def submit_as_the_same_function(pool, work, /, *arguments, **more):
        return submit(pool, _running_as(_function.get(), work), *arguments, **more)

    patch.setattr(ThreadPoolExecutor, "submit", submit_as_the_same_function)


def _running_as(function, work):
    def run(*arguments, **more):
        token = _function.set(function)
        try:
            return work(*arguments, **more)
        finally:
            _function.reset(token)

    return run


def _noting(method, needs, calls):
    @wraps(method)
    def noted(*arguments, **more):
        calls.note(needs(*arguments, **more))
        return method(*arguments, **more)

    return noted


def _watching_the_token(init, calls):
    def watched(vault, *arguments, **more):
        init(vault, *arguments, **more)
        vault.admin_token = _noting(vault.admin_token, _secret("AdminToken"), calls)

    return watched


def _secret(key):
    return _always("secretsmanager:GetSecretValue", STACK.arn(key))


def _always(action, resource):
    return lambda *_, **__: [(action, resource)]


def _commit_needs(_, commits):
    for action in (action for actions in commits for action in actions):
        verb = "Put" if action.item else "Delete" if action.delete else "ConditionCheck"
        yield f"dynamodb:{verb}Item", _TABLE


def _call_needs(client, operation, request):
    service = client.meta.service_model.signing_name
    if operation == "TransactWriteItems":
        verbs = (verb for action in request["TransactItems"] for verb in action)
        return [(f"dynamodb:{verb}Item", _TABLE) for verb in verbs]
    action = f"{service}:{operation}"
    return [(_ACTIONS.get(action, action), resource) for resource in _resources(service, request)]


def _resources(service, request):
    """A test's table, queue and topic stand for the stack's, whatever it calls them."""
    match service, request:
        case "dynamodb", {"IndexName": index}:
            return [f"{_TABLE}/index/{index}"]
        case "dynamodb", _:
            return [_TABLE]
        case "sqs", _:
            return [STACK.arn("FireQueue")]
        case "sns", _:
            return [STACK.arn("Alerts")]
        case "secretsmanager", {"SecretId": secret}:
            return [STACK.arn(key) for key in ("AdminToken", "SealingKey") if key in secret] or "*"
        case "lambda", {"FunctionName": name}:
            own = f"arn:aws:lambda:{REGION}:{ACCOUNT}:function:{name}"
            return [name if name.startswith("arn:") else own]
        case "bedrock", {"modelId": model}:
            plain = re.sub(r"^(global|us|eu)\.", "", model)
            profile = [f"arn:aws:bedrock:{REGION}:{ACCOUNT}:inference-profile/{model}"]
            return [f"arn:aws:bedrock:{REGION}::foundation-model/{plain}"] + profile * (
                plain != model
            )
        case "bedrock-agentcore", {"agentRuntimeArn": arn}:
            return [arn, f"{arn}/runtime-endpoint/{request.get('qualifier', 'DEFAULT')}"]
    return ["*"]


_WATCHED = (
    (BaseClient, "_make_api_call", _call_needs),
    (SqliteTable, "get", _always("dynamodb:GetItem", _TABLE)),
    (SqliteTable, "get_many", _always("dynamodb:BatchGetItem", _TABLE)),
    (SqliteTable, "query", _always("dynamodb:Query", _TABLE)),
    (SqliteTable, "listed", _always("dynamodb:Query", f"{_TABLE}/index/list0")),
    (SqliteTable, "due", _always("dynamodb:Query", f"{_TABLE}/index/due")),
    (SqliteTable, "commit_each", _commit_needs),
    (Runtime, "fire", _always("lambda:InvokeFunction", STACK.arn("FireFunction"))),
    *((Vault, name, _secret("SealingKey")) for name in ("seal", "open", "sign")),
)
