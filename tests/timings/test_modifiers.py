from datetime import timedelta

from shared.engine.edits import Edit
from shared.engine.revising import revise_routine
from shared.rules.planning import Position
from shared.store.records.changes import SYSTEM
from shared.store.records.routines import Definition, Entry, Routine
from tests.support.api import ECHO, path_of
from tests.support.clock import NINE, START, iso, utc
from tests.support.staging import claim, outcomes
from tests.support.timings import fires

MINUTE, HOUR, DAY = timedelta(minutes=1), timedelta(hours=1), timedelta(days=1)


def slots_run(api, guild):
    return [utc(run["scheduled_for"]) for run in api.runs(guild)]


def test_an_interval_keeps_its_phase_through_an_outage_and_a_pause(world, api, guild):
    routine = api.routine(api.agent(guild), every=420)
    world.clock.set(START + 30 * MINUTE)
    world.run_for(seconds=1)

    [run] = api.runs(guild)
    assert (run["trigger"], run["missed"]) == ("recovery", 4)
    assert api.get(path_of(routine))["next_run_at"] == iso(START + 35 * MINUTE)
    api.patch(path_of(routine), {"paused": True})
    world.clock.set(NINE)
    resumed = api.patch(path_of(routine), {"paused": False})
    assert resumed["next_run_at"] == iso(START + 63 * MINUTE)


def test_every_routine_of_a_shared_agent_recovers_once(world, api, guild):
    agent = api.agent(guild)
    for minute in (0, 10, 20):
        api.routine(agent, cron=f"{minute} 9 * * *")
    world.clock.set(NINE + 49 * HOUR)

    world.run_for(minutes=3)

    runs = api.items(f"/api/guilds/{guild['id']}/runs")
    assert [(run["trigger"], run["missed"]) for run in runs] == [("recovery", 3)] * 3


def test_a_job_that_its_owner_ended_is_not_planned_again(world, api, guild, agent):
    routine = api.routine(agent)
    store = world.rt.store
    stored = store.get(Routine, guild["id"], routine["id"])
    definition = store.get(Definition, guild["id"], stored.definition_id)
    ended = stored.but(paused="ended", ended=True, plan=Position())
    hourly = definition.but(cadence=definition.cadence.but(cron="0 * * * *"))
    edit = Edit.begin(world.rt, guild["id"], SYSTEM)

    after, _ = revise_routine(edit, Entry(ended, definition), Entry(ended, hourly))

    assert (after.ended, after.plan.next_run_at) == (True, None)


def test_the_same_timing_said_again_changes_nothing(world, api, agent):
    routines = {
        words: api.routine(agent, when=words)
        for words in ("every 7 minutes", "every other Friday at 17:00")
    }
    world.clock.advance(days=6, seconds=100)

    for words, routine in routines.items():
        assert api.patch(path_of(routine), {"when": words.upper()}) == routine


def test_a_new_timing_keeps_the_modifiers_that_suit_it(api, agent):
    routine = api.routine(agent, every=900, except_dates=["2027-03-01"])

    daily = api.patch(path_of(routine), {"when": "daily at 9"})
    once = api.patch(path_of(routine), {"when": "today at 10"})

    assert (daily["next_run_at"], daily["every"]) == (iso(NINE + DAY), None)
    assert (once["next_run_at"], once["except_dates"]) == (iso(NINE + HOUR), [])


def test_a_rule_keeps_its_time_of_day_in_a_new_zone(api, agent):
    routine = api.routine(agent, rrule="FREQ=DAILY", starts_at="2027-03-02T09:00")
    moved = api.patch(path_of(routine), {"timezone": "Asia/Tokyo"})
    assert moved["next_run_at"] == "2027-03-02T00:00:00Z"


def test_a_new_zone_moves_a_window_and_an_interval_leaves_none_behind(api):
    agent = api.agent(api.guild(timezone="Europe/Paris"))
    window = {"timezone": "UTC", "start": "09:00", "end": "17:00", "max_wakes": 1}

    moved = api.patch(path_of(api.routine(agent, window=window)), {"timezone": "Asia/Tokyo"})
    bare = api.patch(path_of(api.routine(agent, every=900)), {"cron": "0 9 * * *"})

    assert moved["window"] == window | {"timezone": "Asia/Tokyo"}
    assert bare["next_run_at"] == iso(NINE)


def test_bare_dates_are_whole_local_days():
    bounds = {"starts_at": "2027-03-03", "ends_at": "2027-03-04", "timezone": "America/New_York"}
    assert fires(5, cron="0 0,23 * * *", **bounds) == [
        "2027-03-03 05:00",
        "2027-03-04 04:00",
        "2027-03-04 05:00",
        "2027-03-05 04:00",
    ]


def test_active_hours_have_their_own_zone_and_leave_out_their_end():
    hours = {"zone": "Asia/Tokyo", "from": "9:00", "to": "11:00", "weekdays": ["Wednesday"]}
    assert fires(cron="0 * * * *", active_hours=hours) == [
        "2027-03-03 00:00",
        "2027-03-03 01:00",
        "2027-03-10 00:00",
    ]


def test_a_routine_that_runs_its_course_has_ended_and_is_not_flagged(world, api, guild):
    agent = api.agent(guild)
    counted = api.routine(agent, cron="0 * * * *", max_runs=2)
    dated = api.routine(agent, cron="30 * * * *", ends_at=iso(NINE + 30 * MINUTE))
    api.post(f"{path_of(counted)}/run")

    world.run_for(days=2)

    for routine in (counted, dated):
        after = api.get(path_of(routine))
        assert (after["ended"], after["health"]["status"], after["next"]) == (True, "ok", [])
        triggers = [run["trigger"] for run in api.runs(guild, schedule_id=routine["id"])]
        assert triggers.count("schedule") == 2
    raised = api.patch(path_of(counted), {"max_runs": 3})
    assert (raised["ended"], raised["runs_left"], len(raised["next"])) == (False, 1, 1)


def test_a_slot_that_calls_no_agent_uses_up_no_run(world, api, guild):
    routine = api.routine(api.agent(guild), max_runs=1, when_missed="skip")
    world.clock.set(NINE + HOUR)

    world.run_for(days=3)

    assert outcomes(api, guild) == [("skipped", "missed"), ("succeeded", None)]
    assert api.get(path_of(routine))["ended"]


def test_a_last_run_that_is_cancelled_after_an_edit_is_still_owed(world, api, guild, agent):
    routine = api.routine(agent, max_runs=1)
    world.clock.set(NINE)
    claim(world, routine)

    api.patch(path_of(routine), {"instruction": "Say it another way.", "paused": True})
    world.run_for(minutes=2)
    resumed = api.patch(path_of(routine), {"paused": False})

    assert outcomes(api, guild) == [("cancelled", "paused")]
    assert (resumed["ended"], resumed["runs_left"], len(resumed["next"])) == (False, 1, 1)


def test_a_last_run_that_is_cancelled_after_a_resume_is_still_owed(world, api, guild, agent):
    routine = api.routine(agent, max_runs=1)
    world.clock.set(NINE)
    claim(world, routine)
    world.clock.advance(seconds=1)

    api.patch(path_of(routine), {"instruction": "Say it another way.", "paused": True})
    api.patch(path_of(routine), {"max_runs": 1, "cron": "0 10 * * *", "allow_never": True})
    api.patch(path_of(routine), {"paused": False})
    world.run_for(hours=2)

    assert outcomes(api, guild) == [("cancelled", "paused"), ("succeeded", None)]
    assert api.items(f"/api/guilds/{guild['id']}/attention") == []


def test_jitter_is_stable_for_a_slot_and_differs_between_routines(world, api, guild):
    routines = [api.routine(api.agent(guild, ECHO, f"A{n}"), jitter_seconds=1800) for n in range(4)]
    for routine in routines:
        api.patch(path_of(routine), {"paused": True})
        assert api.patch(path_of(routine), {"paused": False})["next"] == routine["next"]

    world.run_until(NINE + 30 * MINUTE)

    assert slots_run(api, guild) == sorted(utc(each["next_run_at"]) for each in routines)
    assert len(set(slots_run(api, guild))) > 1


def test_changing_jitter_neither_repeats_a_slot_nor_loses_one(world, api, guild):
    routine = api.routine(api.agent(guild))
    world.run_until(NINE)
    api.patch(path_of(routine), {"jitter_seconds": 80_000})
    world.run_until(NINE + DAY - timedelta(seconds=1))
    assert slots_run(api, guild) == [NINE]

    world.clock.set(NINE + DAY + timedelta(seconds=1))
    api.patch(path_of(routine), {"jitter_seconds": None})
    world.run_for(hours=23)

    assert slots_run(api, guild) == [NINE, NINE + DAY]


def test_a_slot_that_waits_for_its_agent_survives_a_new_modifier(world, api, guild):
    agent = api.agent(guild)
    routine = api.routine(agent)
    world.clock.set(NINE - MINUTE)
    api.post(f"/api/agents/{agent['id']}/busy", {"seconds": 600})
    world.run_until(NINE + MINUTE)

    api.patch(path_of(routine), {"ends_at": "2028-01-01"})
    world.run_for(minutes=15)

    assert slots_run(api, guild) == [NINE]


def test_a_timed_pause_lifts_itself_and_replays_nothing(world, api, guild):
    routine = api.routine(api.agent(guild), paused=True)

    pause = {"paused": True, "paused_until": "2027-03-03T09:00"}
    paused = api.patch(path_of(routine), pause)
    assert api.patch(path_of(routine), pause) == paused
    world.run_until(NINE + 2 * DAY)

    assert paused["next_run_at"] == iso(NINE + 2 * DAY)
    assert [(run["scheduled_for"], run["missed"]) for run in api.runs(guild)] == [
        (paused["next_run_at"], 0)
    ]
    summaries = [each["summary"] for each in api.items(f"/api/guilds/{guild['id']}/changes")]
    assert summaries[0] == 'Paused "Digest" until 2027-03-03T09:00:00Z'


def test_a_resume_or_a_plain_pause_replaces_a_timed_one(api, agent):
    first, second = (api.routine(agent, paused_until="2027-04-01", name=n) for n in "AB")

    resumed = api.patch(path_of(first), {"paused": False})
    paused = api.patch(path_of(second), {"paused": True})

    assert (resumed["paused_until"], resumed["next_run_at"]) == (None, iso(NINE))
    assert (paused["paused_until"], paused["next_run_at"]) == (None, None)


def test_a_timed_pause_stops_a_run_that_is_claimed(world, api, guild, agent, endpoint):
    routine = api.routine(agent)
    world.clock.set(NINE)
    claim(world, routine)

    api.patch(path_of(routine), {"paused_until": "2027-03-05"})
    world.run_for(minutes=2)

    assert (outcomes(api, guild), endpoint.calls) == ([("cancelled", "paused")], [])


def test_a_skip_passes_over_one_slot_and_the_calendar_says_so(world, api, guild):
    routine = api.routine(api.agent(guild))

    api.post(f"{path_of(routine)}/skip")
    world.run_until(NINE + DAY)

    assert slots_run(api, guild) == [NINE + DAY]
    span = {"from": iso(START), "to": iso(START + DAY)}
    [skipped] = api.get(f"/api/guilds/{guild['id']}/calendar", **span)["occurrences"]
    assert (skipped["outcome"], skipped["reason"]) == ("did_not_run", "skipped")


def test_skips_add_up_and_can_be_taken_back_even_from_the_last_slot(api, agent):
    routine = api.routine(agent, ends_at="2027-03-02")

    once, twice = (api.post(f"{path_of(routine)}/skip") for _ in range(2))

    assert once["next_run_at"] == iso(NINE + DAY)
    assert (twice["ended"], twice["health"]["status"]) == (True, "ok")
    assert api.refused(409, "POST", f"{path_of(routine)}/skip")["code"] == "nothing-to-skip"
    assert api.delete(f"{path_of(routine)}/skip")["next"] == routine["next"]


def test_a_viewer_cannot_skip(api, guild, agent):
    api.acting_as(guild, "viewer").refused(403, "POST", f"{path_of(api.routine(agent))}/skip")
