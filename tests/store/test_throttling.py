"""DynamoDB's refusals, which moto never gives."""

from contextvars import copy_context
from unittest.mock import Mock

import pytest
from botocore.exceptions import ClientError

from shared.store.dynamo import DynamoTable
from shared.store.table import Action, Item, Key, giving_way

BOTH = [Action(key, None, Item(key, "v1", 1, "{}")) for key in (Key("a", "1"), Key("a", "2"))]


def cancelled(code):
    reasons = [{"Code": "None"}, {"Code": code}]
    reply = {"Error": {"Code": "TransactionCanceledException"}, "CancellationReasons": reasons}
    return ClientError(reply, "TransactWriteItems")


@pytest.mark.parametrize(
    ("code", "gives_way", "made"),
    [
        ("ThrottlingError", False, True),
        ("ThrottlingError", True, False),
        ("ProvisionedThroughputExceeded", True, False),
        ("TransactionConflict", True, True),
    ],
)
def test_a_cancelled_commit_is_sent_again_unless_it_gives_way(monkeypatch, code, gives_way, made):
    monkeypatch.setattr("shared.store.dynamo.time", clock := Mock())
    client = Mock(**{"transact_write_items.side_effect": [cancelled(code), None]})

    def commit():
        giving_way.set(gives_way)
        return DynamoTable(client, "routines").commit_each([BOTH])

    assert copy_context().run(commit) == [made]
    [((paused,), _)] = clock.sleep.call_args_list
    assert (paused < 1) is made
