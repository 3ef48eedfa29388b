from datetime import timedelta

import pytest

from shared.operations import health
from shared.rules.cadence import Cadence
from shared.store.records.agents import Agent
from shared.store.records.routines import Definition, Routine
from shared.store.transaction import Transaction
from tests.support.api import path_of
from tests.support.clock import NINE, START, iso, utc
from tests.support.staging import outcomes

FEB_30 = {"cron": "0 9 30 2 *"}
PAST = {"starts_at": "2027-01-04T09:00"}
DEFECTS = [
    (FEB_30, "impossible-date", {"cron": "0 9 28 2 *"}),
    ({"cron": "0 9 31 4,6 *"}, "impossible-date", {"cron": "0 9 30 4,6 *"}),
    (
        {"rrule": "FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30"},
        "impossible-date",
        {"rrule": "FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=28"},
    ),
    (
        FEB_30 | {"ends_at": "2027-01-01"},
        "impossible-date",
        {"cron": "0 9 28 2 *", "ends_at": None},
    ),
    ({"every": 900, "ends_at": "2027-02-01"}, "ended", {"ends_at": None}),
    ({"rrule": "FREQ=DAILY;UNTIL=20270110", **PAST}, "ended", {"rrule": "FREQ=DAILY"}),
    ({"rrule": "FREQ=DAILY;COUNT=3", **PAST}, "exhausted", {"rrule": "FREQ=DAILY"}),
    ({"at": "2027-02-01T08:05:00Z"}, "past-one-shot", {"at": "2027-03-01T08:05:00Z"}),
    ({"at": "2027-02-01T08:04:59Z"}, "past-one-shot", {"at": "2027-03-02T08:04:59Z"}),
    ({"cron": "0 3 * * *", "active_hours": {"from": "09:00"}}, "impossible-date", None),
    (
        {"cron": "0 9 * * *", "ends_at": "2027-03-01", "except_dates": ["2027-03-01"]},
        "impossible-date",
        None,
    ),
    ({"rrule": "FREQ=HOURLY;INTERVAL=4;BYHOUR=10", **PAST}, "impossible-date", None),
]


def flagged(api, agent, **fields):
    return api.routine(agent, allow_never=True, **(fields or FEB_30))


def verdict(api, routine):
    found = api.get(path_of(routine))["health"]
    return found["status"], found["reason"], found["repair"]


def at(guild, rest):
    return f"/api/guilds/{guild['id']}/{rest}"


def tokens(preview):
    named = [{name: each[name] for name in ("schedule_id", "token")} for each in preview["repairs"]]
    return {"repairs": named}


def repair_all(api, guild):
    return api.post(at(guild, "repairs"), tokens(api.get(at(guild, "repairs"))))


@pytest.mark.parametrize(("timing", "reason", "cure"), DEFECTS)
def test_what_can_never_fire_is_refused_or_flagged_and_repaired(
    api, guild, agent, timing, reason, cure
):
    repair = "automatic" if cure else "choice"
    refusal = api.refused(422, "POST", "/api/timings/preview", timing)
    assert (refusal["code"], refusal["reason"], refusal["repair"]) == ("never", reason, repair)
    routine = flagged(api, agent, **timing)
    assert verdict(api, routine) == ("never-runs", reason, repair)
    assert (routine["ended"], routine["next_run_at"]) == (False, None)

    preview = api.get(at(guild, "repairs"))

    if not cure:
        assert (preview["repairs"], preview["skipped"][0]["reason"]) == ([], reason)
        return
    [shown] = preview["repairs"]
    assert shown["after"]["timing"] == shown["before"]["timing"] | cure
    assert api.get(path_of(routine)) == routine
    api.post(at(guild, "repairs"), tokens(preview))
    after = api.get(path_of(routine))
    assert (after["health"]["status"], after["next"]) == ("ok", shown["after"]["next"])


@pytest.mark.parametrize(
    ("timing", "first"),
    [
        ({"cron": "0 9 29 2 *"}, "2028-02-29"),
        ({"cron": "0 9 29 2 *", "active_hours": {"weekdays": ["thu"]}}, "2052-02-29"),
        ({"rrule": "FREQ=YEARLY;INTERVAL=100", **PAST}, "2127-01-04"),
        ({"every": 900, "starts_at": "2300-01-01"}, "2300-01-01"),
        ({"cron": "0 7 * * *", "active_hours": {"from": "9:00", "zone": "CET"}}, "2027-03-28"),
    ],
)
def test_rare_is_not_never(api, agent, timing, first):
    routine = api.routine(agent, **timing)
    assert (routine["health"]["status"], routine["next_run_at"][:10]) == ("ok", first)


def test_a_pause_hides_a_defect_and_a_resume_finds_one(world, api, agent):
    broken, once = flagged(api, agent), api.routine(agent, at=iso(NINE), paused=True)
    api.patch(path_of(broken), {"paused": True})
    world.run_for(days=2)
    assert verdict(api, broken) == verdict(api, once) == ("ok", None, None)

    resumed = [api.patch(path_of(each), {"paused": False}) for each in (broken, once)]

    assert [each["health"]["reason"] for each in resumed] == ["impossible-date", "past-one-shot"]


def test_a_cap_that_is_already_reached_is_exhausted(world, api, guild):
    routine = api.routine(api.agent(guild))
    world.run_until(NINE)

    assert api.refused(422, "PATCH", path_of(routine), {"max_runs": 1})["reason"] == "exhausted"
    api.patch(path_of(routine), {"max_runs": 1, "allow_never": True})
    assert verdict(api, routine) == ("never-runs", "exhausted", "automatic")
    repair_all(api, guild)
    assert api.get(path_of(routine))["next_run_at"] == iso(NINE + timedelta(days=1))


@pytest.mark.parametrize("key", ["cron", "rrule", "when"])
def test_text_that_cannot_be_read_is_kept_until_it_is_edited(api, guild, agent, key):
    routine = flagged(api, agent, **{key: "NOWANDTHEN"})

    assert verdict(api, routine) == ("never-runs", "unparseable", "none")
    assert routine["label"] == "Cannot be read: NOWANDTHEN"
    assert api.patch(path_of(routine), {"description": "Old"})["health"] == routine["health"]
    assert len(api.items(at(guild, "overview"))) == 1
    assert api.patch(path_of(routine), {"every": 900})["health"]["status"] == "ok"


def test_archiving_an_agent_flags_its_routines_at_once(api, agent):
    sound, broken = api.routine(agent), flagged(api, agent)

    api.patch(f"/api/agents/{agent['id']}", {"archived": True})
    assert verdict(api, sound) == verdict(api, broken) == ("never-runs", "owner-archived", "choice")

    api.patch(f"/api/agents/{agent['id']}", {"archived": False})
    assert (verdict(api, sound)[0], verdict(api, broken)[1]) == ("ok", "impossible-date")


@pytest.mark.parametrize(
    ("engine", "timing"),
    [
        ("dynamodb", {"cron": "0 9 * * *", "timezone": "Gone"}),
        (
            "sqlite",
            {"window": {"timezone": "Gone", "start": "09:00", "end": "17:00", "max_wakes": 1}},
        ),
        ("sqlite", {"cron": "0 9 * * *", "active_hours": {"timezone": "Gone"}}),
    ],
)
def test_the_daily_sweep_finds_what_no_write_did(world, api, guild, timing):
    agents = [api.agent(guild, name=name) for name in ("Gone", "Here")]
    orphan, rotten = (api.routine(agent, cron="0 9 1 1 *") for agent in agents)
    tx, stored = Transaction(), world.store.get(Routine, guild["id"], rotten["id"])
    tx.discard(Agent.key_of(guild["id"], agents[0]["id"]))
    definition = world.store.get(Definition, guild["id"], stored.definition_id)
    definition = definition.but(cadence=Cadence.parse(timing)).hashed()
    tx.put(stored.but(definition_id=tx.overwrite(definition).id))
    assert world.rt.commit(tx)

    world.run_for(hours=24)

    report = api.get(at(guild, "health"))
    assert (report["never_runs"], report["stale"]) == (2, False)
    assert START < utc(report["checked_at"]) <= world.clock.now()
    assert world.store.get(Routine, guild["id"], orphan["id"]).defect.reason == "no-agent"
    assert verdict(api, rotten) == ("never-runs", "unparseable", "none")


def test_a_sweep_that_is_overdue_is_said_plainly(world, api, guild):
    world.clock.advance(days=3)

    report = api.get(at(guild, "health"))

    assert (report["stale"], "3 days ago" in report["detail"]) == (True, True)
    assert not api.post(at(guild, "health/check"))["stale"]


def test_a_routine_without_its_channel_is_skipped_until_it_is_back(world, api, guild, endpoint):
    given = {"name": "ops", "kind": "webhook", "url": endpoint.runner()["url"]}
    channel = api.post(at(guild, "channels"), given)
    routine = api.routine(api.agent(guild), deliver_to=["ops"], max_runs=1)

    api.delete(f"/api/channels/{channel['id']}")
    assert verdict(api, routine) == ("needs-repair", None, "choice")
    world.run_until(NINE)
    api.post(at(guild, "channels"), given)
    assert verdict(api, routine) == ("ok", None, None)
    world.run_for(days=1)

    assert outcomes(api, guild) == [("skipped", "needs-repair"), ("succeeded", None)]


def test_a_repair_leaves_what_changed_since_its_preview(api, guild, agent):
    edited, deleted, untouched = (flagged(api, agent, **FEB_30, name=name) for name in "ABC")
    preview = api.get(at(guild, "repairs"))
    api.patch(path_of(edited), {"instruction": "Write less."})
    api.delete(path_of(deleted))

    first, second = (api.post(at(guild, "repairs"), tokens(preview)) for _ in range(2))

    assert first["schedule_ids"] == [untouched["id"]]
    reasons = {skip["schedule_id"]: skip["reason"] for skip in first["skipped"]}
    assert reasons == {edited["id"]: "changed", deleted["id"]: "deleted"}
    assert (second["id"], second["count"], len(second["skipped"])) == (None, 0, 3)


def test_a_repair_is_not_applied_if_it_would_differ_from_its_preview(world, api, guild, agent):
    routine = flagged(api, agent, at="2027-02-01T09:00:00Z")
    preview = api.get(at(guild, "repairs"), schedule_id=routine["id"])
    world.clock.set(NINE)

    assert api.post(at(guild, "repairs"), tokens(preview))["skipped"][0]["reason"] == "changed"


def test_a_repair_is_undone_exactly_for_15_minutes_and_logged_both_ways(world, api, guild, agent):
    routines = [flagged(api, agent, **timing) for timing, _, cure in DEFECTS if cure]
    batch = repair_all(api, guild)
    world.clock.advance(minutes=15)

    undone = api.post(at(guild, f"batches/{batch['id']}/undo"))

    assert undone == {"restored": len(routines), "skipped": []}
    for routine in routines:
        assert api.get(path_of(routine)) | {"updated_at": None} == routine | {"updated_at": None}
    summaries = {change["summary"] for change in api.items(at(guild, "changes"))}
    assert {"Repaired 9 routines", "Undid: Repaired 9 routines"} <= summaries
    batch = repair_all(api, guild)
    world.clock.advance(minutes=15, seconds=1)
    api.refused(409, "POST", at(guild, f"batches/{batch['id']}/undo"))


def test_one_repair_takes_200_routines_and_names_the_rest(api, guild):
    agents = [api.agent(guild, name=f"Scribe {number}") for number in range(5)]
    for number in range(health.MOST_REPAIRS + 1):
        flagged(api, agents[number % 5])

    preview = api.get(at(guild, "repairs"))

    assert [skip["reason"] for skip in preview["skipped"]] == ["over-limit"]
    api.refused(422, "POST", at(guild, "repairs"), {"repairs": tokens(preview)["repairs"] * 2})
    assert api.post(at(guild, "repairs"), tokens(preview))["count"] == 200
    assert api.get(at(guild, "health"))["never_runs"] == 1


def test_only_those_who_may_change_a_routine_repair_it(api, guild, agent):
    routine, other = flagged(api, agent), api.guild("Sales")
    given = tokens(api.get(at(guild, "repairs")))
    limited = api.acting_as(guild, "operator", agent_ids=[api.agent(guild, name="Own")["id"]])

    api.acting_as(guild, "viewer").refused(403, "POST", at(guild, "repairs"), given)
    assert limited.post(at(guild, "repairs"), given)["skipped"][0]["reason"] == "forbidden"
    assert api.post(at(other, "repairs"), given)["skipped"][0]["reason"] == "deleted"
    assert verdict(api, routine)[0] == "never-runs"
