"""What the calendar says became of each slot. Every test starts on Monday 1 March at 08:00."""

from datetime import timedelta

import pytest

from shared.store.records.runs import Run
from shared.store.transaction import Transaction
from tests.support.api import path_of
from tests.support.clock import NINE, utc
from tests.support.endpoint import Answer
from tests.support.engines import both_engines
from tests.support.staging import report

HOURLY = "0 9-12 * * *"
OFFICE = {"timezone": "UTC", "start": "09:00", "end": "17:00", "max_wakes": 3}


def hold(api, agent, minutes):
    api.post(f"/api/agents/{agent['id']}/busy", {"seconds": minutes * 60})


@both_engines
def test_a_slot_that_ran_or_failed_links_to_its_run(world, api, guild, agent, endpoint, read):
    api.routine(agent)
    endpoint.will(Answer(202), Answer(500))
    world.run_until(NINE + timedelta(seconds=40))
    assert read.story() == ["01T09:00 running"]
    report(api, endpoint.calls[0], cost_usd=0.11)
    world.run_until(utc("2027-03-02T10:00"))

    story = read.story("2027-02-26", "2027-03-03")
    assert story == ["01T09:00 ran", "02T09:00 failed agent-error", "03T09:00 upcoming"]
    ran, failed = read.calendar("2027-03-01", "2027-03-02")["occurrences"]
    assert [ran["run_id"], failed["run_id"]] == [run["id"] for run in api.runs(guild)]
    assert (ran["late_ms"], ran["duration_ms"], ran["cost_usd"]) == (0, 40_000, 0.11)
    assert failed["cost_usd"] is None
    assert "500" in failed["detail"]


def test_a_late_run_is_shown_at_its_own_slot_and_a_run_by_hand_at_none(world, api, echo, read):
    routine = api.routine(echo)
    world.run_until(utc("2027-03-01T08:58"))
    api.post(f"{path_of(routine)}/run")
    world.drain()
    hold(api, echo, 27)
    world.run_until(utc("2027-03-01T09:10"))
    assert read.story() == ["01T09:00 upcoming agent-busy"]
    world.run_until(utc("2027-03-01T10:00"))

    assert read.story() == ["01T09:00 ran"]
    assert read.calendar()["occurrences"][0]["late_ms"] == 25 * 60_000


def test_slots_behind_a_busy_agent_name_the_run_they_were_merged_into(world, api, echo, read):
    api.routine(echo, cron="0,10,20,30 9 * * *")
    world.run_until(utc("2027-03-01T08:59"))
    hold(api, echo, 25)
    world.run_until(utc("2027-03-01T10:00"))

    assert read.story() == [
        "01T09:00 ran",
        "01T09:10 did_not_run agent-busy",
        "01T09:20 did_not_run agent-busy",
        "01T09:30 ran",
    ]
    first, second, third, last = (each["run_id"] for each in read.calendar()["occurrences"])
    assert first == second == third != last


@pytest.mark.parametrize("routines", [1, 6])
def test_an_outage_is_explained_even_if_it_began_before_the_period(
    world, api, guild, read, routines
):
    for _ in range(routines):
        api.routine(api.agent(guild))
    world.clock.set(utc("2027-03-04T12:00"))
    assert set(read.story("2027-03-03")) == {"03T09:00 upcoming overdue"}
    world.run_for(minutes=2)

    assert read.story("2027-03-03") == ["03T09:00 did_not_run outage"] * routines
    merged = {
        each["schedule_id"]: each["run_id"] for each in read.calendar("2027-03-03")["occurrences"]
    }
    assert merged == {run["schedule_id"]: run["id"] for run in api.runs(guild)}


def test_an_outage_is_not_blamed_on_the_agent_that_its_routines_then_queue_for(
    world, api, echo, read
):
    for _ in range(3):
        api.routine(echo)
    world.clock.set(utc("2027-03-04T12:00"))
    world.run_for(minutes=2)

    assert read.story("2027-03-03") == ["03T09:00 did_not_run outage"] * 3


def test_slots_dropped_as_too_late_say_so(world, api, echo, read):
    api.routine(echo, cron=HOURLY, when_missed="skip")
    world.clock.set(utc("2027-03-01T10:30"))
    world.run_until(utc("2027-03-01T11:30"))

    assert read.story()[:3] == [
        "01T09:00 did_not_run missed",
        "01T10:00 did_not_run outage",
        "01T11:00 ran",
    ]


def test_a_pause_and_the_guild_switch_each_explain_their_own_slots(world, api, echo, read):
    routine = api.routine(echo, cron=HOURLY)
    world.run_until(NINE)
    api.patch(path_of(routine), {"paused": True})
    world.run_until(utc("2027-03-01T10:00"))
    api.patch(path_of(routine), {"paused": False})
    world.run_for(minutes=1)
    read.switch(on=False)
    world.run_until(utc("2027-03-01T11:30"))
    past = ["01T09:00 ran", "01T10:00 did_not_run paused", "01T11:00 did_not_run guild-off"]
    assert read.story() == [*past, "01T12:00 paused guild-off"]

    read.switch(on=True)
    world.run_until(utc("2027-03-01T13:00"))
    assert read.story() == [*past, "01T12:00 ran"]


@pytest.mark.parametrize("reason", ["paused", "changed", "deleted", "guild-off"])
def test_a_slot_that_was_waiting_says_what_ended_its_wait(world, api, echo, read, reason):
    routine = api.routine(echo)
    world.run_until(utc("2027-03-01T08:59"))
    hold(api, echo, 20)
    world.run_until(utc("2027-03-01T09:05"))
    api.patch(path_of(routine), {"description": "Still waiting"})
    world.run_for(minutes=1)
    {
        "paused": lambda: api.patch(path_of(routine), {"paused": True}),
        "changed": lambda: api.patch(path_of(routine), {"cron": "0 7 * * *"}),
        "deleted": lambda: api.delete(path_of(routine)),
        "guild-off": lambda: read.switch(on=False),
    }[reason]()
    world.run_until(utc("2027-03-01T12:00"))

    assert read.story() == [f"01T09:00 did_not_run {reason}"]


def test_a_waiting_slot_that_an_edit_passes_over_is_still_shown(world, api, echo, read):
    routine = api.routine(echo, cron="0,10 9 * * *")
    world.run_until(utc("2027-03-01T08:59"))
    hold(api, echo, 20)
    world.run_until(utc("2027-03-01T09:15"))
    hours = {"start": "09:05", "end": "17:00"}
    api.patch(path_of(routine), {"active_hours": hours})
    world.run_until(utc("2027-03-01T12:00"))

    assert read.story() == ["01T09:00 did_not_run changed", "01T09:10 ran"]


def test_a_slot_over_budget_says_so(world, api, echo, read):
    api.routine(echo, cron="0 9,10 * * *", budget={"runs": 1})
    world.run_until(utc("2027-03-01T11:00"))

    assert read.story() == ["01T09:00 ran", "01T10:00 did_not_run budget"]


def test_a_slot_that_its_hook_skipped_says_so(world, api, echo, endpoint, read):
    api.post(f"{read.path}/lifecycles", {"name": "gate", "prepare_url": f"{endpoint.url}/prepare"})
    endpoint.usual = Answer(200, {"skip": True, "reason": "Nothing new."})
    api.routine(echo, lifecycle="gate")
    world.run_until(utc("2027-03-01T10:00"))

    assert read.story() == ["01T09:00 did_not_run hook"]


def test_slots_after_an_auto_pause_say_so(world, api, agent, endpoint, read):
    api.routine(agent, cron="0 9-11 * * *", auto_pause_after=1)
    endpoint.usual = Answer(500)
    world.run_until(utc("2027-03-01T10:30"))

    assert read.story() == [
        "01T09:00 failed agent-error",
        "01T10:00 did_not_run auto-paused",
        "01T11:00 paused auto-paused",
    ]


def test_slots_that_quiet_back_off_passed_over_say_so(world, api, guild, agent, endpoint, read):
    api.routine(agent, cron="0 * * * *", quiet_backoff=True)
    endpoint.usual = Answer(200, "[SILENT]")
    world.run_until(utc("2027-03-02T12:30"))

    story = read.story("2027-03-02")
    ran = [run["scheduled_for"][8:16] for run in api.runs(guild)]
    assert [line for line in story if line.endswith(" ran")] == [
        f"{at} ran" for at in ran if at.startswith("02")
    ]
    assert {line[9:] for line in story[:13]} == {"ran", "did_not_run quiet-backoff"}


def test_a_skipped_slot_and_a_pause_with_an_end_are_told_apart(world, api, echo, read):
    routine = api.routine(echo, cron=HOURLY, paused_until="2027-03-01T09:30:00Z")
    assert read.story()[:2] == ["01T09:00 paused paused", "01T10:00 upcoming"]
    world.run_until(utc("2027-03-01T10:30"))
    api.post(f"{path_of(routine)}/skip")
    assert read.story()[2] == "01T11:00 paused skipped"
    world.run_until(utc("2027-03-01T13:00"))

    assert read.story() == [
        "01T09:00 did_not_run paused",
        "01T10:00 ran",
        "01T11:00 did_not_run skipped",
        "01T12:00 ran",
    ]


def test_the_slots_of_an_archived_agent_say_so(world, api, echo, read):
    api.routine(echo, cron="0 9,10 * * *")
    api.patch(f"/api/agents/{echo['id']}", {"archived": True})
    world.run_until(utc("2027-03-01T09:30"))
    assert read.story() == ["01T09:00 did_not_run agent-archived"]
    api.patch(f"/api/agents/{echo['id']}", {"archived": False})
    world.run_until(utc("2027-03-01T10:30"))

    assert read.story() == ["01T09:00 did_not_run agent-archived", "01T10:00 ran"]


def test_the_past_keeps_the_timing_and_the_agent_that_it_had(world, api, guild, echo, read):
    routine = api.routine(echo)
    world.run_until(utc("2027-03-02T12:00"))
    api.patch(path_of(routine), {"cron": "0 7,15 * * *"})
    other = api.agent(guild)
    api.post(f"{path_of(routine)}/reassign", {"agent_id": other["id"]})
    world.run_until(utc("2027-03-03T08:00"))

    assert read.story("2027-02-01", "2027-03-03") == [
        "01T09:00 ran",
        "02T09:00 ran",
        "02T15:00 ran",
        "03T07:00 ran",
        "03T15:00 upcoming",
    ]
    agents = [each["agent_id"] for each in read.calendar("2027-03-02")["occurrences"]]
    assert agents == [echo["id"], other["id"]]


def test_a_deleted_routine_keeps_its_past_and_has_no_future(world, api, echo, read):
    api.routine(echo)
    world.run_until(utc("2027-03-01T12:00"))
    api.delete(f"/api/agents/{echo['id']}")
    world.run_for(days=2)

    assert read.story("2027-03-01", "2027-03-09") == ["01T09:00 ran"]
    [schedule] = read.calendar()["schedules"]
    assert (schedule["title"], schedule["deleted"]) == ("Digest", True)
    assert read.story(status="active") == []


def test_no_slot_is_shown_after_the_runs_were_used_up(world, api, echo, read):
    routine = api.routine(echo, max_runs=2)
    assert read.story("2027-03-01", "2027-03-09") == ["01T09:00 upcoming", "02T09:00 upcoming"]
    world.run_until(utc("2027-03-04T12:00"))
    api.post(f"{path_of(routine)}/run")
    world.drain()
    assert read.story("2027-03-01", "2027-03-09") == ["01T09:00 ran", "02T09:00 ran"]

    api.patch(path_of(routine), {"max_runs": None})
    story = read.story("2027-03-01", "2027-03-05")
    assert story == ["01T09:00 ran", "02T09:00 ran", "05T09:00 upcoming"]


def test_a_one_off_that_came_while_the_guild_was_off_says_so(world, api, echo, read):
    api.routine(echo, at="2027-03-01T09:00:00Z")
    read.switch(on=False)
    world.run_until(utc("2027-03-01T10:00"))
    read.switch(on=True)

    assert read.story() == ["01T09:00 did_not_run guild-off"]


def test_jitter_does_not_part_a_slot_from_its_run(world, api, guild, echo, read):
    api.routine(echo, cron=HOURLY, jitter_seconds=600)
    foretold = [each["at"] for each in read.calendar()["occurrences"]]
    world.run_until(utc("2027-03-01T13:00"))

    assert [run["scheduled_for"] for run in api.runs(guild)] == foretold
    assert [line[9:] for line in read.story()] == ["ran"] * 4


@pytest.mark.parametrize(("before", "after"), [(None, 1800), (1800, None)])
def test_a_change_of_jitter_neither_doubles_nor_hides_a_slot(
    world, api, guild, echo, read, before, after
):
    routine = api.routine(echo, jitter_seconds=before)
    world.run_until(NINE + timedelta(milliseconds=500))
    api.patch(path_of(routine), {"jitter_seconds": after})
    world.run_until(utc("2027-03-01T12:00"))

    [run] = api.runs(guild)
    assert read.story() == [f"{run['scheduled_for'][8:16]} ran"]


def test_past_retention_a_slot_is_unknown_but_its_day_still_counts_it(world, api, echo, read):
    routine = api.routine(echo, cron="0 9,10 1 3 *")
    world.run_until(utc("2027-03-01T09:30"))
    api.patch(path_of(routine), {"paused": True})
    world.run_for(days=93)

    calendar = read.calendar()
    assert [(o["outcome"], o["reason"], o["run_id"]) for o in calendar["occurrences"]] == [
        ("unknown", "past-retention", None)
    ] * 2
    [day] = calendar["days"]
    assert (day["ran"], day["unknown"], day["did_not_run"]) == (1, 1, 0)


def test_a_run_that_is_gone_is_unknown_and_never_said_not_to_have_run(
    world, api, guild, echo, read
):
    api.routine(echo)
    world.run_until(utc("2027-03-01T12:00"))
    tx = Transaction()
    tx.discard(Run.key_of(guild["id"], api.runs(guild)[0]["id"]))
    world.rt.commit(tx)

    [occurrence] = read.calendar()["occurrences"]
    assert (occurrence["outcome"], occurrence["reason"]) == ("unknown", "no-record")


def test_a_window_shows_the_runs_it_had_and_a_band_for_each_day_without(
    world, api, guild, echo, read
):
    routine = api.routine(echo, window=OFFICE)
    world.run_until(utc("2027-03-01T20:00"))
    api.patch(path_of(routine), {"paused": True})
    world.run_until(utc("2027-03-02T20:00"))
    api.patch(path_of(routine), {"paused": False})

    ran = [f"{run['scheduled_for'][8:16]} ran" for run in api.runs(guild)]
    assert ran
    story = read.story("2027-02-28", "2027-03-03")
    assert story == [*ran, "02T09:00 did_not_run paused", "03T09:00 upcoming"]


def test_the_windows_lost_to_an_outage_say_so(world, api, echo, read):
    api.routine(echo, window=OFFICE)
    world.clock.set(utc("2027-03-03T20:00"))
    world.run_for(minutes=2)

    story = read.story("2027-03-02", "2027-03-03")
    assert story == ["02T09:00 did_not_run outage", "03T09:00 did_not_run outage"]


@pytest.mark.parametrize("events", [3, 24])
def test_a_trigger_shows_each_run_that_an_event_started(world, api, guild, echo, read, events):
    routine = api.routine(echo, event={"type": "ticket.opened"})
    for number in range(events):
        read.event(f"event-{number}")
        world.run_for(minutes=10)
    api.post(f"{path_of(routine)}/run")
    world.run_for(days=1)
    read.event("the-next-day")
    world.drain()

    runs = [run for run in api.runs(guild) if run["trigger"] == "event"]
    assert len(runs) == events + 1
    story = read.story("2027-03-01", "2027-03-07")
    assert story == [f"{run['scheduled_for'][8:16]} ran" for run in runs]
    assert read.calendar("2027-03-01", "2027-03-07")["truncated"] == []


def test_a_change_of_zone_invents_no_gap_in_the_days_already_counted(world, api, echo, read):
    api.routine(echo, cron="0 23 * * 1")
    world.run_until(utc("2027-03-04T12:00"))
    api.put(read.path, {"timezone": "Asia/Tokyo"})
    world.run_until(utc("2027-03-12T12:00"))

    assert read.story("2027-03-01", "2027-03-12") == ["01T23:00 ran", "08T23:00 ran"]
    days = read.calendar("2027-03-01", "2027-03-12")["days"]
    assert [day["day"] for day in days if day["ran"]] == ["2027-03-01", "2027-03-09"]


def test_events_that_wait_for_their_agent_are_shown_and_counted(world, api, guild, echo, read):
    api.routine(echo, event={"type": "ticket.opened"})
    other = api.routine(echo, event={"type": "ticket.closed"})
    api.post(f"/api/agents/{echo['id']}/busy", {"seconds": 600})
    read.event("first")
    read.event("second")
    read.event("third", "ticket.closed")

    assert [line.split()[1] for line in read.story()] == ["running"] * 3
    [its_own] = read.calendar(schedule_id=other["id"])["occurrences"]
    assert its_own["run_status"] == "queued"


def test_a_run_cancelled_days_later_changes_the_day_that_was_read(world, api, guild, read):
    api.routine(api.agent(guild, {"kind": "pull"}), event={"type": "ticket.opened"})
    read.event("first")
    world.clock.advance(days=3)
    assert read.story()[0].endswith("running")

    api.post(f"/api/runs/{api.runs(guild)[0]['id']}/cancel")

    assert read.story()[0].endswith("did_not_run cancelled")
