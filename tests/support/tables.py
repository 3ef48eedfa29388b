"""The table in moto or in ministack, made from template.yaml."""

import threading
from contextlib import contextmanager
from unittest.mock import patch

import boto3

from infra.aws import template
from infra.aws.emulator import emulator
from shared.store.dynamo import DynamoTable


def create_table(client, name="routines"):
    template.create_table(client, name)
    return DynamoTable(client, name)


@contextmanager
def moto_table():
    from moto import mock_aws
    from moto.dynamodb.responses import DynamoHandler

    # moto is not thread-safe: unguarded, it lets several writers win one conditional put.
    lock, call_action = threading.RLock(), DynamoHandler.call_action

    def one_at_a_time(handler):
        with lock:
            return call_action(handler)

    with (
        mock_aws(config={"lambda": {"use_docker": False}}),
        patch.object(DynamoHandler, "call_action", one_at_a_time),
    ):
        yield create_table(boto3.client("dynamodb"))


@contextmanager
def ministack_table():
    """Atomic, and as quick at any size. Needs `make tools`, so it is not for `make test`."""
    with emulator() as aws:
        yield create_table(aws.client("dynamodb"))
