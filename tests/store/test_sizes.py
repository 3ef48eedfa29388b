"""What an ordinary wake-up asks of DynamoDB, by its billing rules."""

from datetime import timedelta
from unittest.mock import patch

import pytest

from shared.runtime import FireEvent
from shared.store.record import milliseconds
from shared.store.table import Due
from tests.support.clock import NINE
from tests.support.endpoint import Answer
from tests.support.meter import MeteredTable, size_of
from tests.support.staging import claim, invoke_for, key_of
from tests.support.world import World

ANSWER = Answer(body={"output": "x" * 500, "cost_usd": 0.012345})


def by_the_ticker(world, routine):
    return invoke_for(claim(world, routine))


def by_fire(world, routine):
    return FireEvent(due=(Due(milliseconds(world.clock.now()), key_of(routine)),))


@pytest.mark.parametrize(("claimed", "writes"), [(by_the_ticker, 24), (by_fire, 23)])
def test_a_wake_up_keeps_to_its_units_and_each_item_to_one(table, endpoint, claimed, writes):
    world = World(MeteredTable(table))
    api = world.api
    routine = api.routine(api.agent(api.guild(), endpoint.runner()), instruction="x" * 500)
    endpoint.usual = ANSWER
    for day in range(14):
        world.clock.set(NINE + timedelta(days=day, microseconds=123_456))
        with (
            world.table.billing() as bill,
            patch.object(table, "commit_each", wraps=table.commit_each) as commit_each,
        ):
            world.fire(claimed(world, routine))

    commits = [actions for call in commit_each.call_args_list for actions in call.args[0]]
    items = [action.item for actions in commits for action in actions if action.item]
    assert {item.key.kind for item in items} == {"routine", "run", "lock", "day", "activity"}
    assert [(item.key, size_of(item)) for item in items if size_of(item) > 1024] == []
    assert bill.requests <= 8
    assert bill.write_units == writes
