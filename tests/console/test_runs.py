"""Receipts, the board and the charts, with no browser."""

from datetime import date, timedelta

import pytest

from functions.api.console.charts import HEIGHT, Series, chart
from tests.support.api import path_of
from tests.support.clock import NINE
from tests.support.console import at
from tests.support.endpoint import Answer

ASKING = {"status": "waiting_for_approval", "approval": {"tool": "refund", "arguments": {"usd": 9}}}


def test_a_receipt_has_attempts_cost_and_delivery(
    world, api, console, guild, agent, endpoint, inbox
):
    channel = {"name": "Desk", "kind": "slack", "url": inbox.url}
    api.post(f"/api/guilds/{guild['id']}/channels", channel)
    api.routine(agent, deliver_to=["Desk"])
    endpoint.will(Answer(503), Answer(body={"output": "All **quiet**.", "cost_usd": 0.25}))
    inbox.will(Answer(404))
    world.run_until(NINE + timedelta(minutes=2))
    [run] = api.runs(guild)

    receipt = console.get(at(guild, f"runs/{run['id']}"))
    console.act(at(guild, f"channels/deliveries/{run['deliveries'][0]['id']}/retry"))
    world.drain()

    for said in ("Attempt 1 failed", "Cost $0.25", "Attempts 2", "Desk Failed", run["message"]):
        assert said in receipt.words
    assert "<strong>quiet</strong>" in receipt.text
    assert "Desk Delivered" in console.get(receipt.path).words
    assert "Output to Desk" in console.get(at(guild, "channels")).words


def test_a_run_is_cancelled_and_then_resumed(world, api, console, guild, agent, endpoint):
    endpoint.will(Answer(202))
    run = api.post(f"{path_of(api.routine(agent))}/run")
    world.drain()
    path = at(guild, f"runs/{run['id']}")

    console.act(f"{path}/cancel")
    assert "Admin cancelled it" in console.get(path).words
    assert "This is empty" in console.act(f"{path}/resume", message="").words
    world.clock.advance(seconds=1)
    follow_up = console.act(f"{path}/resume", message="Try the other way.").to
    world.drain()

    assert endpoint.calls[1].data["message"] == "Try the other way."
    assert "Follows An earlier run" in console.get(follow_up).words


def test_the_board_files_each_run_under_its_state(world, api, console, guild, agent, endpoint):
    endpoint.will(Answer(), Answer(500), Answer(), Answer(body=ASKING), Answer(202))
    for name in ("Fine", "Broken", "Unshown", "Asking", "Busy", "Next"):
        shown = name not in ("Unshown", "Asking")
        routine = api.routine(agent, description=name, instruction=name, show_on_board=shown)
        api.post(f"{path_of(routine)}/run")
        world.run_for(seconds=1)

    board = api.get(f"/api/guilds/{guild['id']}/board")

    assert {name: [run["description"] for run in each["runs"]] for name, each in board.items()} == {
        "queued": ["Next"],
        "running": ["Busy"],
        "waiting_for_approval": ["Asking"],
        "failed": ["Broken"],
        "finished": ["Fine"],
    }
    assert "Needs approval 1 Asking" in console.get(at(guild, "runs"), view="board").words


def test_an_approval_stays_listed_until_it_is_decided(world, api, console, guild, agent, endpoint):
    home = f"/api/guilds/{guild['id']}"
    endpoint.will(Answer(body=ASKING), Answer(body=ASKING))
    api.routine(agent)
    world.run_until(NINE)
    api.post(f"/api/attention/{api.items(f'{home}/attention')[0]['id']}/resolve")
    [first] = api.items(f"{home}/approvals")
    path = at(guild, f"approvals/{first['run']['id']}")
    row = console.part(at(guild, "routines/rows"))
    assert ("Needs approval" in row.words, "data-busy" in row.text) == (True, False)

    console.act(f"{path}/deny", id=first["approval"]["id"], note="Too much.")
    assert api.items(f"{home}/approvals") == []
    world.drain()

    assert "Too much." in endpoint.calls[1].body.decode()
    assert "asked for another" in console.act(f"{path}/approve", id=first["approval"]["id"]).words
    console.act(f"{path}/approve")
    assert len(api.items(f"{home}/approvals")) == 1
    api.post(f"/api/runs/{first['run']['id']}/cancel")
    assert "Nothing is waiting" in console.get(at(guild, "approvals")).words


def test_charts_say_in_words_what_they_draw(world, api, console, guild, agent, endpoint):
    endpoint.will(Answer(body={"cost_usd": 1.5}), Answer(500))
    api.routine(agent)
    world.run_for(days=3)

    page = console.get(at(guild, "runs"), view="charts", days=7)

    assert "In 7 days, 2 succeeded, 1 failed and 0 did not run." in page.text
    assert "In all: $1.50, and 2 runs not measured." in page.text
    assert "Tue 2 Mar 1 0 0 Mon 1 Mar 0 1 0" in page.words


@pytest.mark.parametrize("values", [[0, None], [1, 1], [3, 7000], [0.0004, 0.3], [None, 10**9]])
def test_bars_are_to_scale_and_none_vanishes(values):
    days = [date(2027, 3, 1), date(2027, 3, 2)]

    drawn = chart(days, [Series("Spend", "info", values)], repr, unit=0.01)

    (floor, zero), (ceiling, top) = drawn.levels[0], drawn.levels[-1]
    assert (floor, float(zero), ceiling) == (HEIGHT, 0, 0)
    for day, value in zip(drawn.days, values, strict=True):
        expected = [max(2, HEIGHT * value / float(top))] if value else []
        assert [bar.height for bar in day.bars] == pytest.approx(expected, abs=0.1)
        assert all(bar.y >= 0 for bar in day.bars)
