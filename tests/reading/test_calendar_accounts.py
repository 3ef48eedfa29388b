"""Whatever happens to a routine, the calendar accounts for each of its slots and runs."""

from random import Random

import pytest

from tests.support.api import path_of
from tests.support.endpoint import Answer

TIMINGS = [
    {"cron": "0 */2 * * *"},
    {"cron": "30 1,9,17 * * *", "timezone": "Asia/Kolkata"},
    {"every": 10_000},
    {"rrule": "FREQ=DAILY;BYHOUR=3,15"},
    {"window": {"timezone": "UTC", "start": "20:00", "end": "04:00", "max_wakes": 2}},
]
EDITS = [
    *TIMINGS,
    {"paused": True},
    {"paused": False},
    {"paused": False},
    {"jitter_seconds": 900},
    {"max_runs": 6},
    {"max_runs": None},
    {"when_missed": "skip"},
    {"quiet_backoff": True},
    {"description": "Renamed"},
    {"active_hours": {"from": "06:00", "to": "22:00"}},
]


@pytest.mark.parametrize("seed", [*range(10), 28, 29, 112, 175])
def test_every_slot_has_its_run_or_a_reason(world, api, guild, agent, endpoint, read, seed):
    rng = Random(seed)
    endpoint.usual = Answer(200, "[SILENT]")
    routine = api.routine(agent, **rng.choice(TIMINGS))
    path, busy = path_of(routine), f"/api/agents/{agent['id']}/busy"
    mishaps = [
        *[lambda: api.request("PATCH", path, rng.choice(EDITS))] * 4,
        lambda: api.request("POST", f"{path}/{rng.choice(['skip', 'run'])}"),
        lambda: api.request("POST", busy, {"seconds": 3600}),
        lambda: read.switch(on=rng.random() < 0.6),
        lambda: world.clock.advance(minutes=rng.randrange(900)),
    ]
    for _ in range(14):
        rng.choice(mishaps)()
        world.run_for(minutes=rng.choice([0, 1, 50, 400]), seconds=rng.randrange(60))

    whole = read.story("2027-03-01", "2027-03-08")
    assert [line for line in whole if "unknown" in line] == []
    occurrences = read.calendar("2027-03-01", "2027-03-08")["occurrences"]
    runs = [run for run in api.runs(guild) if run["trigger"] != "manual"]
    shown = {(each["at"], each["run_id"]) for each in occurrences}
    assert shown >= {(run["scheduled_for"], run["id"]) for run in runs}
    for day in ("02", "03"):
        alone = [line for line in read.story(f"2027-03-{day}") if line.startswith(day)]
        assert sorted(alone) == sorted(line for line in whole if line.startswith(day))
