"""The table in DynamoDB."""

import random
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import chain
from typing import Any, TypeVar

from botocore.exceptions import BotoCoreError, ClientError

from shared.rules.errors import Unavailable
from shared.store.table import (
    ANY,
    LISTS,
    Action,
    Due,
    Item,
    Key,
    Range,
    check_limits,
    giving_way,
    usable,
)

SHARDS = 8
"""Raising this is safe. Lowering it strands the items in the shards that go."""
THREADS = 32
_KEYS_A_BATCH = 100
_SHARD_SLACK = 1000
_TRIES = 24
_LONGEST_PAUSE = 0.25
"""A batch waits for its slowest write, so longer pauses would leave the table idle."""
GIVING_WAY_SECONDS = (2, 4)
_THROTTLED = {"ThrottlingError", "ProvisionedThroughputExceeded"}
"""Reasons for which a transaction is cancelled."""

Attributes = dict[str, Any]
In = TypeVar("In")
Out = TypeVar("Out")


class DynamoTable:
    def __init__(self, client: Any, name: str) -> None:
        self._client = client
        self._name = name

    def get(self, key: Key) -> Item | None:
        if not usable(key):
            return None
        with _unavailable_on_error():
            reply = self._client.get_item(TableName=self._name, Key=_key(key), ConsistentRead=True)
        return _item(reply["Item"]) if "Item" in reply else None

    def get_many(self, keys: Sequence[Key]) -> list[Item]:
        wanted = [_key(key) for key in set(keys) if usable(key)]
        batches = [wanted[n : n + _KEYS_A_BATCH] for n in range(0, len(wanted), _KEYS_A_BATCH)]
        return list(chain.from_iterable(_at_once(self._get_batch, batches)))

    def query(self, within: Range) -> list[Item]:
        return [_item(row) for row in self._page("pk", "sk", within, ConsistentRead=True)]

    def listed(self, index: int, within: Range) -> list[Key]:
        rows = self._page(f"l{index}", "pk", within, IndexName=f"list{index}")
        return [_key_of(row) for row in rows]

    def due(self, until: int, limit: int) -> list[Due]:
        def in_shard(shard: int) -> list[Attributes]:
            return self._rows(
                # Shards fill evenly. The limit from each would overflow the ticker's memory.
                min(limit, limit // SHARDS + _SHARD_SLACK),
                IndexName="due",
                KeyConditionExpression="ds = :shard AND da <= :until",
                ExpressionAttributeValues={":shard": _number(shard), ":until": _number(until)},
            )

        rows = chain.from_iterable(_at_once(in_shard, range(SHARDS)))
        return sorted(Due(int(row["da"]["N"]), _key_of(row)) for row in rows)[:limit]

    def commit_each(self, commits: Sequence[Sequence[Action]]) -> list[bool]:
        for actions in commits:
            check_limits(actions)
        made = _at_once(partial(self._commit, insist=not giving_way.get()), commits)
        if None in made:
            time.sleep(random.uniform(*GIVING_WAY_SECONDS))
        return list(map(bool, made))

    def _get_batch(self, keys: list[Attributes]) -> list[Item]:
        items: list[Item] = []
        request = {self._name: {"Keys": keys, "ConsistentRead": True}}
        for _ in _tries():
            with _unavailable_on_error():
                reply = self._client.batch_get_item(RequestItems=request)
            items += map(_item, reply["Responses"].get(self._name, []))
            if not (request := reply.get("UnprocessedKeys")):
                break
        return items

    def _page(self, partition: str, order: str, within: Range, **request: Any) -> list[Attributes]:
        bounds = {":after": within.after, ":before": within.before}
        values = {name: {"S": value} for name, value in bounds.items() if value}
        condition = f"{partition} = :name"
        if within.after and within.before:
            if within.after >= within.before:
                return []
            condition += f" AND {order} BETWEEN :after AND :before"
        elif values:
            condition += f" AND {order} > :after" if within.after else f" AND {order} < :before"
        rows = self._rows(
            # BETWEEN includes both of its ends, which a range does not.
            within.limit + (2 if len(values) == 2 else 0),
            KeyConditionExpression=condition,
            ExpressionAttributeValues={":name": {"S": within.name}, **values},
            ScanIndexForward=not within.descending,
            **request,
        )
        return [row for row in rows if row[order]["S"] not in bounds.values()][: within.limit]

    def _rows(self, limit: int, **request: Any) -> list[Attributes]:
        rows: list[Attributes] = []
        while len(rows) < limit:
            with _unavailable_on_error():
                reply = self._client.query(TableName=self._name, Limit=limit - len(rows), **request)
            rows += reply["Items"]
            if "LastEvaluatedKey" not in reply:
                break
            request["ExclusiveStartKey"] = reply["LastEvaluatedKey"]
        return rows

    def _commit(self, actions: Sequence[Action], *, insist: bool) -> bool | None:
        """None if it was throttled, and did not insist."""
        requests = [self._request(action) for action in actions]
        with _unavailable_on_error():
            for _ in _tries():
                try:
                    self._send(requests)
                    break
                except ClientError as error:
                    codes = _codes(error)
                    if codes & {"ConditionalCheckFailed", "ConditionalCheckFailedException"}:
                        return False
                    if codes & _THROTTLED and not insist and len(actions) > 1:
                        return None
                    # The SDK retries neither a conflict nor a throttled transaction.
                    if not codes & {"TransactionConflictException", "TransactionCanceledException"}:
                        raise
        return True

    def _send(self, requests: list[Attributes]) -> None:
        """A lone put goes as a plain write, at half a transaction's price."""
        if len(requests) == 1 and "Put" in requests[0]:
            self._client.put_item(**requests[0]["Put"])
        elif requests:
            self._client.transact_write_items(TransactItems=requests)

    def _request(self, action: Action) -> Attributes:
        request = {"TableName": self._name, **_condition(action)}
        if action.item:
            return {"Put": {**request, "Item": _attributes(action.item)}}
        return {
            "Delete" if action.delete else "ConditionCheck": {**request, "Key": _key(action.key)}
        }


def _condition(action: Action) -> Attributes:
    if action.expected == ANY:
        return {}
    # A write that is sent again finds its own version there, and that counts as success.
    versions = {":old": action.expected, ":own": action.item and action.item.version}
    values = {name: {"S": version} for name, version in versions.items() if version}
    clauses = [f"v = {name}" for name in values]
    if action.expected is None:
        clauses.append("attribute_not_exists(pk)")
    condition = {"ConditionExpression": " OR ".join(clauses), "ExpressionAttributeValues": values}
    return {name: value for name, value in condition.items() if value}


def _attributes(item: Item) -> Attributes:
    row = {
        **_key(item.key),
        "v": {"S": item.version},
        "f": _number(item.format),
        "b": {"S": item.body},
    }
    if item.due is not None:
        row["ds"] = _number(zlib.crc32("".join(item.key).encode()) % SHARDS)
        row["da"] = _number(item.due)
    if item.expires is not None:
        row["x"] = _number(item.expires)
    return row | {f"l{n}": {"S": name} for n, name in enumerate(item.lists) if name}


def _item(row: Attributes) -> Item:
    due, expires = (int(row[name]["N"]) if name in row else None for name in ("da", "x"))
    lists = tuple(row.get(f"l{n}", {}).get("S") for n in range(LISTS))
    return Item(_key_of(row), row["v"]["S"], int(row["f"]["N"]), row["b"]["S"], due, expires, lists)


def _key(key: Key) -> Attributes:
    return {"pk": {"S": key.pk}, "sk": {"S": key.sk}}


def _key_of(row: Attributes) -> Key:
    return Key(row["pk"]["S"], row["sk"]["S"])


def _number(value: int) -> Attributes:
    return {"N": str(value)}


def _codes(error: ClientError) -> set[str | None]:
    reasons = error.response.get("CancellationReasons", [])
    return {error.response["Error"]["Code"], *(reason.get("Code") for reason in reasons)}


def _at_once(call: Callable[[In], Out], inputs: Sequence[In]) -> list[Out]:
    if len(inputs) <= 1:
        return [call(each) for each in inputs]
    with ThreadPoolExecutor(min(THREADS, len(inputs))) as pool:
        return list(pool.map(call, inputs))


def _tries() -> Iterator[None]:
    for attempt in range(_TRIES):
        yield
        time.sleep(random.uniform(0, min(0.02 * 2**attempt, _LONGEST_PAUSE)))
    raise Unavailable("DynamoDB is too busy. Try again in a moment.")


@contextmanager
def _unavailable_on_error() -> Iterator[None]:
    try:
        yield
    except (BotoCoreError, ClientError) as error:
        raise Unavailable("DynamoDB did not take the request. Try again in a moment.") from error
