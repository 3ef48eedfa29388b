from datetime import timedelta

from tests.support.api import path_of
from tests.support.clock import NINE, iso
from tests.support.endpoint import Answer
from tests.support.telling import BROKEN, activity, row_of

HOURLY = "0 * * * *"
QUIET = Answer(body="HEARTBEAT_OK")


def hours_run(api, guild):
    return [int(run["scheduled_for"][11:13]) for run in api.runs(guild)]


def test_quiet_runs_stretch_a_cadence_up_to_fourfold(world, api, guild, agent, endpoint):
    routine = api.routine(agent, cron=HOURLY, quiet_backoff=True)
    endpoint.usual = QUIET
    endpoint.will(Answer(body="[SILENT]"))

    world.run_for(hours=25)

    assert hours_run(api, guild) == [9, 10, 11, 13, 15, 17, 21, 1, 5, 9]
    row = row_of(api, routine, guild)
    assert (row["stretch"], row["quiet_runs"]) == (4, 10)
    assert row["next_run_at"] == iso(NINE + timedelta(hours=28))


def test_output_or_a_failure_restores_the_cadence(world, api, guild, agent, endpoint):
    api.routine(agent, cron=HOURLY, quiet_backoff=True)
    endpoint.will(*[QUIET] * 3, Answer(body="A ticket came in."), *[QUIET] * 3, BROKEN)

    world.run_for(hours=11)

    assert hours_run(api, guild) == [9, 10, 11, 13, 14, 15, 16, 18, 19]


def test_output_from_a_run_by_hand_brings_the_next_slot_back(world, api, agent, endpoint):
    routine = api.routine(agent, cron=HOURLY, quiet_backoff=True)
    endpoint.will(*[QUIET] * 3)
    world.run_for(hours=3, minutes=10)

    api.post(f"{path_of(routine)}/run")
    world.drain()

    assert api.get(path_of(routine))["next_run_at"] == iso(NINE + timedelta(hours=3))


def test_turning_it_off_brings_the_next_slot_back(world, api, agent, endpoint):
    routine = api.routine(agent, cron=HOURLY, quiet_backoff=True)
    endpoint.usual = QUIET
    world.run_for(hours=3, minutes=10)

    edited = api.patch(path_of(routine), {"quiet_backoff": False})

    assert edited["next_run_at"] == iso(NINE + timedelta(hours=3))


def test_slots_that_are_passed_over_do_not_use_up_max_runs(world, api, guild, agent, endpoint):
    api.routine(agent, cron=HOURLY, quiet_backoff=True, max_runs=5)
    endpoint.usual = QUIET

    world.run_for(hours=12)

    assert hours_run(api, guild) == [9, 10, 11, 13, 15]


def test_a_random_window_backs_off_too(world, api, guild, agent, endpoint):
    window = {"timezone": "UTC", "start": "09:00", "end": "17:00", "max_wakes": 4}
    usual, backing_off = (
        api.routine(agent, window=window, quiet_backoff=on) for on in (False, True)
    )
    endpoint.usual = QUIET

    world.run_for(days=8)

    fewer, more = (len(api.runs(guild, schedule_id=r["id"])) for r in (backing_off, usual))
    assert 6 < fewer < more * 0.6


def test_it_is_off_until_chosen_and_suggested_after_twenty(world, api, guild, agent, endpoint):
    routine = api.routine(agent, cron=HOURLY)
    endpoint.usual = QUIET

    world.run_for(hours=19)
    assert not row_of(api, routine, guild)["quiet_backoff_suggested"]
    world.run_for(hours=3)

    row = row_of(api, routine, guild)
    assert (row["quiet_backoff_suggested"], row["stretch"], len(endpoint.calls)) == (True, 1, 22)
    assert [entry["topic"] for entry in activity(api, guild)] == ["suggestion"]
