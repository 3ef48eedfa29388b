"""The table in moto, made from template.yaml."""

import threading
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from unittest.mock import patch

import boto3
import yaml

from shared.store.dynamo import DynamoTable

ROOT = Path(__file__).parents[2]
_SHAPE = ("BillingMode", "AttributeDefinitions", "KeySchema")
_INDEX_SHAPE = ("IndexName", "KeySchema", "Projection")


class _TemplateLoader(yaml.SafeLoader):
    """Reads `!Ref x` as `{"Ref": "x"}` and `!Sub x` as `{"Fn::Sub": "x"}`."""


def _intrinsic(loader, name, node):
    construct = {
        yaml.ScalarNode: loader.construct_scalar,
        yaml.SequenceNode: loader.construct_sequence,
        yaml.MappingNode: loader.construct_mapping,
    }[type(node)]
    return {name if name in ("Ref", "Condition") else f"Fn::{name}": construct(node)}


_TemplateLoader.add_multi_constructor("!", _intrinsic)


@cache
def template():
    return yaml.load((ROOT / "template.yaml").read_text(), _TemplateLoader)


def create_table(client, name="routines"):
    table = template()["Resources"]["Table"]["Properties"]
    client.create_table(
        TableName=name,
        GlobalSecondaryIndexes=[
            {key: index[key] for key in _INDEX_SHAPE} for index in table["GlobalSecondaryIndexes"]
        ],
        **{key: table[key] for key in _SHAPE},
    )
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
