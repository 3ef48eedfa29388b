import pytest

from shared.engine.snapshot import fires_daily_or_less
from shared.rules.cadence import Cadence
from tests.support.api import path_of
from tests.support.clock import NINE, utc

WINDOW = {"timezone": "UTC", "start": "09:00", "end": "17:00"}


def options(api, routine):
    shown = api.get(f"{path_of(routine)}/controls")["options"]
    return {name: (each["value"], each["source"]) for name, each in shown.items()}


@pytest.mark.parametrize(
    ("name", "default", "agents", "routines"),
    [
        ("model", None, "large", "small"),
        ("time_limit", 1800, 14_400, 60),
        ("announce", True, False, True),
        ("show_on_board", True, False, True),
    ],
)
def test_an_option_comes_from_the_nearest_level(api, agent, name, default, agents, routines):
    routine = api.routine(agent)
    assert options(api, routine)[name] == (default, "default")

    api.patch(f"/api/agents/{agent['id']}", {name: agents})
    assert options(api, routine)[name] == (agents, "agent")

    api.patch(path_of(routine), {name: routines})
    assert options(api, routine)[name] == (routines, "routine")

    api.patch(path_of(routine), {name: None})
    assert options(api, routine)[name] == (agents, "agent")


@pytest.mark.parametrize("seconds", [59, 14_401])
def test_a_time_limit_out_of_range_is_refused(api, agent, seconds):
    refused = api.refused(422, "PATCH", path_of(api.routine(agent)), {"time_limit": seconds})

    assert refused["field"] == "time_limit"


@pytest.mark.parametrize(
    ("timing", "announces"),
    [
        ({"cron": "0 9 * * *"}, True),
        ({"cron": "0 9,17 * * 1-3"}, True),
        ({"cron": "0 9,17 * * 1-4"}, False),
        ({"cron": "0 * 1 6 *"}, False),
        ({"cron": "0 0 29 2 *"}, True),
        ({"every": 86_400}, True),
        ({"every": 23 * 3600}, False),
        ({"every": 3600, "ends_at": "2027-03-01T11:00:00Z"}, False),
        ({"at": "2027-03-02T09:00:00Z"}, True),
        ({"window": WINDOW | {"max_wakes": 1}}, True),
        ({"window": WINDOW | {"max_wakes": 2}}, False),
        ({"event": {"type": "ticket.opened"}}, False),
    ],
)
def test_announcing_is_on_at_seven_fires_a_week_or_fewer(api, agent, timing, announces):
    assert options(api, api.routine(agent, **timing))["announce"] == (announces, "default")


def test_a_week_that_the_clocks_shorten_still_holds_seven_days():
    daily = Cadence(cron="0 9 * * *", timezone="Europe/Paris")

    assert fires_daily_or_less(daily, utc("2027-03-25T00:00"))


def test_output_that_is_delivered_is_not_also_announced(api, guild, agent, endpoint):
    channel = {"name": "team", "kind": "webhook", "url": f"{endpoint.url}/team"}
    api.post(f"/api/guilds/{guild['id']}/channels", channel)
    own, plain = api.routine(agent, deliver_to=["team"]), api.routine(agent)
    assert [options(api, each)["announce"][0] for each in (own, plain)] == [False, True]

    api.patch(f"/api/agents/{agent['id']}", {"default_channel": "team"})

    assert options(api, plain)["announce"] == (False, "default")


def test_a_run_keeps_the_snapshot_it_was_queued_with(world, api, guild, endpoint):
    agent = api.agent(guild, endpoint.runner(), model="large", show_on_board=False)
    routine = api.routine(agent, time_limit=600)
    api.post(f"{path_of(routine)}/run")

    api.patch(path_of(routine), {"instruction": "New.", "time_limit": 60, "announce": False})
    api.patch(f"/api/agents/{agent['id']}", {"model": "small", "show_on_board": True})
    world.run_until(NINE)

    names = ("instruction", "model", "time_limit", "announce", "show_on_board")
    assert [tuple(run[name] for name in names) for run in api.runs(guild)] == [
        ("Write the digest.", "large", 600, True, False),
        ("New.", "small", 60, False, True),
    ]
    assert [call.data["model"] for call in endpoint.calls] == ["large", "small"]
