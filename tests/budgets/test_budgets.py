from datetime import timedelta

import pytest

from tests.support.api import path_of
from tests.support.clock import NINE
from tests.support.engines import both_engines
from tests.support.staging import outcomes
from tests.support.telling import attention, costing, row_of, topics

HOURLY = "0 * * * *"
RAN, SKIPPED = ("succeeded", None), ("skipped", "budget")


def limits(api, routine, guild):
    return {(b["scope"], b["unit"]): b["limit"] for b in row_of(api, routine, guild)["budgets"]}


def test_unless_changed_an_agent_has_ten_dollars_a_day(world, api, guild, agent, endpoint):
    routine = api.routine(agent, cron=HOURLY)
    endpoint.usual = costing(2)

    world.run_for(hours=3)
    assert attention(api, guild) == []
    world.run_for(hours=1)
    [warning] = attention(api, guild)
    world.run_for(hours=4)

    assert warning["title"] == 'The agent "Scribe" has used $8.00 of its $10.00 a day'
    assert outcomes(api, guild) == [RAN] * 5 + [SKIPPED] * 3
    assert len(endpoint.calls) == 5
    assert topics(api, guild) == ["budget-warning", "budget"]
    assert "Raise the agent's budget" in api.runs(guild)[-1]["detail"]
    row = row_of(api, routine, guild)
    assert (row["over_budget"], row["paused"], row["failures"]) == (True, False, 0)


def test_an_event_trigger_has_five_hundred_runs_and_a_schedule_no_limit(api, guild, agent):
    trigger, schedule = api.routine(agent, event={"type": "ticket"}), api.routine(agent)

    assert limits(api, trigger, guild) == {("routine", "runs"): 500, ("agent", "usd"): 10}
    assert limits(api, schedule, guild) == {("agent", "usd"): 10}


def test_events_past_a_triggers_budget_are_skipped(world, api, guild, agent):
    api.routine(agent, event={"type": "ticket"}, budget={"runs": 2})

    for number in range(4):
        event = {"id": str(number), "type": "ticket", "payload": {}}
        api.post(f"/api/guilds/{guild['id']}/events", event)
        world.run_for(seconds=1)

    assert outcomes(api, guild) == [RAN, RAN, SKIPPED, SKIPPED]


def test_a_day_is_the_guilds_own(world, api):
    guild = api.guild(timezone="Asia/Tokyo")
    api.routine(api.agent(guild), cron=HOURLY, budget={"runs": 1})

    world.run_for(hours=8)

    ran = [run["scheduled_for"][11:16] for run in api.runs(guild, status="succeeded")]
    assert ran == ["09:00", "15:00"]
    assert len(attention(api, guild, topic="budget")) == 2


def test_a_routines_dollars_do_not_stop_its_neighbour(world, api, guild, agent, endpoint):
    capped = api.routine(agent, cron=HOURLY, budget={"usd": 0.3})
    free = api.routine(agent, cron=HOURLY)
    endpoint.usual = costing(0.1)

    world.run_for(hours=4)

    assert outcomes(api, guild, schedule_id=capped["id"]) == [RAN] * 3 + [SKIPPED]
    assert outcomes(api, guild, schedule_id=free["id"]) == [RAN] * 4


@both_engines
def test_a_guilds_budget_counts_all_its_agents(world, api, endpoint):
    guild = api.guild(budget={"usd": 5})
    for minute in (10, 20, 30):
        agent = api.agent(guild, endpoint.runner(), name=f"At {minute}")
        api.routine(agent, cron=f"{minute} * * * *")
    endpoint.usual = costing(1)

    world.run_for(hours=3)

    assert outcomes(api, guild) == [RAN] * 5 + [SKIPPED] * 4
    assert [item["title"] for item in attention(api, guild)] == [
        'The guild "Support" has used $4.00 of its $5.00 a day',
        'The guild "Support" is over its budget',
    ]


def test_a_guild_budget_set_at_noon_counts_the_morning(world, api, guild, agent):
    api.routine(agent, cron="*/30 8,9 * * *")
    api.routine(api.agent(guild, name="Late"), cron="0 12 * * *")
    world.run_for(hours=3)

    api.put(f"/api/guilds/{guild['id']}", {"budget": {"runs": 3}})
    world.run_for(hours=2)

    assert outcomes(api, guild) == [RAN] * 3 + [SKIPPED]


def test_deleting_an_agent_gives_the_guild_nothing_back(world, api, endpoint):
    guild = api.guild(budget={"usd": 5})
    gone, stays = (api.agent(guild, endpoint.runner(), name=name) for name in "AB")
    api.routine(gone, cron="0 9 * * *")
    api.routine(stays, cron="0 10-12 * * *")
    endpoint.usual = costing(3)
    world.run_until(NINE)

    api.delete(f"/api/agents/{gone['id']}")
    world.run_for(hours=3)

    assert outcomes(api, guild) == [RAN, RAN, SKIPPED, SKIPPED]


def test_raising_a_budget_lets_the_next_slot_run(world, api, guild, agent):
    routine = api.routine(agent, cron=HOURLY, budget={"runs": 1})
    world.run_until(NINE + timedelta(hours=1))

    api.patch(path_of(routine), {"budget": {"runs": 2}})
    world.run_for(hours=2)

    assert outcomes(api, guild) == [RAN, SKIPPED, RAN, SKIPPED]
    assert len(attention(api, guild, topic="budget")) == 2


def test_run_now_is_refused_over_budget(world, api, agent):
    routine = api.routine(agent, budget={"runs": 1})
    world.run_until(NINE)

    refusal = api.refused(409, "POST", f"{path_of(routine)}/run")

    assert refusal["code"] == "budget"
    assert "1 of its 1 run a day" in refusal["detail"]


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        ([{"runs": 100}], {("agent", "runs"): 100, ("agent", "usd"): 10}),
        ([{}], {("agent", "usd"): 10}),
        ([{"usd": None}], {}),
        ([{"usd": None}, {"runs": 3}], {("agent", "runs"): 3}),
        ([{"usd": 50}, {"runs": 3}], {("agent", "runs"): 3, ("agent", "usd"): 50}),
        ([{"usd": 50}, None], {("agent", "usd"): 10}),
    ],
)
def test_only_a_null_lifts_a_limit(api, guild, agent, edits, expected):
    routine = api.routine(agent)

    for budget in edits:
        api.patch(f"/api/agents/{agent['id']}", {"budget": budget})
    api.patch(f"/api/agents/{agent['id']}", {"name": "Renamed"})

    assert limits(api, routine, guild) == expected
