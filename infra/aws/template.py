"""Reading template.yaml, so that a table made elsewhere has the stack's own shape."""

from functools import cache
from pathlib import Path
from typing import Any

import yaml

ROOT = Path(__file__).parents[2]
_SHAPE = ("BillingMode", "AttributeDefinitions", "KeySchema")
_INDEX_SHAPE = ("IndexName", "KeySchema", "Projection")


class _Loader(yaml.SafeLoader):
    """Reads `!Ref x` as `{"Ref": "x"}` and `!Sub x` as `{"Fn::Sub": "x"}`."""


def _intrinsic(loader: _Loader, name: str, node: yaml.Node) -> object:
    key = name if name in ("Ref", "Condition") else f"Fn::{name}"
    if isinstance(node, yaml.SequenceNode):
        return {key: loader.construct_sequence(node)}
    if isinstance(node, yaml.MappingNode):
        return {key: loader.construct_mapping(node)}
    return {key: node.value}


yaml.add_multi_constructor("!", _intrinsic, Loader=_Loader)


@cache
def template() -> Any:
    return yaml.load((ROOT / "template.yaml").read_text(), _Loader)


def create_table(dynamodb: Any, name: str) -> None:
    table = template()["Resources"]["Table"]["Properties"]
    dynamodb.create_table(
        TableName=name,
        GlobalSecondaryIndexes=[
            {key: index[key] for key in _INDEX_SHAPE} for index in table["GlobalSecondaryIndexes"]
        ],
        **{key: table[key] for key in _SHAPE},
    )
