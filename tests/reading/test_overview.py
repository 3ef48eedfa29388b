"""Every routine of a guild in one list."""

import pytest

from shared.store.records.routines import Definition, Routine
from shared.store.table import ANY, Action
from tests.support.api import path_of
from tests.support.clock import NINE, utc
from tests.support.endpoint import Answer
from tests.support.engines import both_engines

JOB_SOURCES = ["data_sync", "mission_tick", "source_validation", "work_schedule"]
CONTROLS = ["run_now", "pause", "resume", "edit", "duplicate", "reassign"]


def job(read, endpoint, source="data_sync"):
    body = {
        "description": source,
        "source": source,
        "owner": {"name": "Docs"},
        "cron": "0 9 * * *",
        "runner": endpoint.runner(),
    }
    return read.api.post(f"{read.path}/jobs", body)


def test_all_seven_sources_are_listed_and_a_job_has_no_agent(world, api, echo, endpoint, read):
    api.routine(echo)
    api.routine(echo, event={"type": "ticket.opened"})
    api.put(f"/api/agents/{echo['id']}/heartbeat", {"cron": "30 * * * *"})
    for source in JOB_SOURCES:
        job(read, endpoint, source)

    page = read.overview()
    named = {"id": echo["id"], "name": "Echo"}
    assert {row["source"]: row["agent"] for row in page["items"]} == {
        **dict.fromkeys(["routine", "trigger", "heartbeat"], named),
        **dict.fromkeys(JOB_SOURCES),
    }
    assert list(page["totals"]["sources"].values()) == [1] * 7
    world.run_until(NINE)
    occurrences = read.calendar(source=",".join(JOB_SOURCES))["occurrences"]
    assert [(each["outcome"], each["agent_id"]) for each in occurrences] == [("ran", None)] * 4
    assert {each["id"] for each in read.totals()["agents"]} == {echo["id"], None}


@both_engines
def test_rows_are_sorted_by_next_fire_then_name_with_the_unplanned_last(api, echo, read):
    api.routine(echo, description="A paused one", paused=True)
    api.routine(echo, description="Noon", cron="0 12 * * *")
    api.routine(echo, description="Zebra")
    api.routine(echo, description="Unused", name="apple")

    expected = ["apple", "Zebra", "Noon", "A paused one"]
    assert read.titles() == read.titles(limit=1) == expected


def test_pages_hold_fifty_and_lose_no_row_when_the_last_one_seen_is_deleted(api, guild, read):
    agents = [api.agent(guild), api.agent(guild)]
    for number in range(53):
        api.routine(agents[number % 2], description=f"{'🙂' * 390} {number:02}")

    first = read.overview()
    assert (len(first["items"]), first["totals"]["matching"]) == (50, 53)
    api.delete(path_of(first["items"][-1]))
    second = read.overview(cursor=first["next_cursor"])
    assert [row["title"][-2:] for row in second["items"]] == ["50", "51", "52"]
    assert second["next_cursor"] is None


@pytest.mark.parametrize("cursor", ["x", "é", "W10=", "WzEsMiwzLDRd"])
def test_a_cursor_from_elsewhere_is_refused(api, read, cursor):
    error = api.refused(422, "GET", f"{read.path}/overview", params={"cursor": cursor})
    assert error["field"] == "cursor"


def test_filters_narrow_the_rows_and_the_totals(api, guild, echo, read):
    other = api.agent(guild)
    api.routine(echo, description="Inbox", instruction="Sort the Straße café's mail.")
    api.routine(echo, description="Rollup", cron="0 9 30 2 *", allow_never=True)
    api.routine(other, description="Audit", paused=True)
    api.routine(other, description="Intake", event={"type": "ticket.opened"})

    assert read.titles(agent_id=other["id"]) == ["Audit", "Intake"]
    assert read.titles(source="trigger") == ["Intake"]
    assert read.titles(status="paused") == read.titles(status="Auto_Paused, paused") == ["Audit"]
    assert read.titles(health="never-runs") == read.titles(health="NEVER RUNS") == ["Rollup"]
    assert read.titles(q=" STRASSE  inbox cafe\u0301") == ["Inbox"]
    assert read.titles(q=".*") == []
    assert len(read.titles(q="", status="", health="", source="", agent_id="")) == 4
    totals = read.overview(agent_id=echo["id"])["totals"]
    assert (totals["matching"], totals["unfiltered"]) == (2, 4)
    assert totals["health"] == {"ok": 1, "never-runs": 1, "needs-repair": 0}
    assert totals["statuses"] == {"active": 2, "paused": 0, "held": 0, "auto-paused": 0, "ended": 0}


def test_a_routines_source_follows_its_timing(api, echo, read):
    routine = api.routine(echo, event={"type": "ticket.opened"})
    assert read.row(routine)["source"] == "trigger"
    api.patch(path_of(routine), {"cron": "0 9 * * *"})
    assert read.row(routine)["source"] == "routine"


def test_each_status_has_a_next_fire_or_says_why_not(world, api, agent, echo, endpoint, read):
    endpoint.usual = Answer(500, "Out of paper.")
    api.routine(echo, description="Active")
    api.routine(echo, description="Paused", paused=True)
    api.routine(echo, description="Resting", paused_until="2027-03-05T00:00:00Z")
    api.routine(echo, description="Once", at="2027-03-01T08:30:00Z")
    api.routine(echo, description="Trigger", event={"type": "ticket.opened"})
    api.routine(echo, description="Never", cron="0 9 30 2 *", allow_never=True)
    failing = api.routine(agent, description="Failing", auto_pause_after=1)
    world.run_until(utc("2027-03-01T10:00"))

    def standing():
        return {
            row["title"]: (row["status"], row["next_run_at"] or row["no_next_run"]["reason"])
            for row in read.overview()["items"]
        }

    assert standing() == {
        "Active": ("active", "2027-03-02T09:00:00Z"),
        "Paused": ("paused", "paused"),
        "Resting": ("paused", "2027-03-05T09:00:00Z"),
        "Once": ("ended", "ended"),
        "Trigger": ("active", "on-event"),
        "Never": ("active", "never-runs"),
        "Failing": ("auto-paused", "auto-paused"),
    }
    last = read.row(failing)["last_outcome"]
    assert (last["status"], last["reason"]) == ("failed", "agent-error")
    assert "500" in last["error"]
    read.switch(on=False)
    assert standing()["Active"] == ("held", "guild-off")
    assert standing()["Paused"] == ("paused", "paused")


def test_a_row_is_a_schedule_with_its_history(world, api, echo, read):
    routine = api.routine(echo, timezone="Europe/Paris")
    row = read.row(routine)
    assert row.items() >= api.get(path_of(routine)).items()
    assert "Europe/Paris" in row["label"]
    assert (row["never_run_yet"], row["health"]["status"], row["last_outcome"]) == (
        True,
        "ok",
        None,
    )

    world.run_until(utc("2027-03-03T12:00"))
    row = read.row(routine)
    assert (row["never_run_yet"], row["wakes"], row["recent"]) == (False, 2, ["succeeded"] * 2)
    assert row["last_outcome"]["status"] == "succeeded"


def test_an_overlap_shows_on_both_rows_whichever_page_they_are_on(api, echo, read):
    heartbeat = api.put(f"/api/agents/{echo['id']}/heartbeat", {"cron": "0 * * * *"})
    digest, apart = api.routine(echo), api.routine(echo, cron="30 9 * * *", description="Apart")

    assert [len(read.row(each)["overlaps"]) for each in (heartbeat, digest, apart)] == [1, 1, 0]
    overlapping = {row["id"] for row in read.overview(health="overlap")["items"]}
    assert overlapping == {heartbeat["id"], digest["id"]}


def test_every_row_has_six_controls_and_each_one_that_is_off_says_why(api, echo, endpoint, read):
    def allowed(row):
        assert list(row["controls"]) == CONTROLS
        assert all(each["allowed"] != bool(each["reason"]) for each in row["controls"].values())
        return [name for name, control in row["controls"].items() if control["allowed"]]

    assert allowed(read.row(api.routine(echo))) == [n for n in CONTROLS if n != "resume"]
    assert allowed(read.row(api.routine(echo, paused=True))) == [
        n for n in CONTROLS if n != "pause"
    ]
    assert allowed(read.row(job(read, endpoint))) == ["run_now", "pause", "edit"]


def test_whoever_may_not_change_a_row_sees_all_of_it_with_its_controls_off(api, guild, echo, read):
    other = api.agent(guild)
    routine, theirs = api.routine(echo), api.routine(other)
    limited = read.as_role("operator", agent_ids=[other["id"]])

    for reader in (read.as_role("viewer"), limited):
        row = reader.row(routine)
        assert row | {"controls": None} == read.row(routine) | {"controls": None}
        assert {(c["allowed"], c["code"]) for c in row["controls"].values()} == {
            (False, "forbidden")
        }
    assert limited.row(theirs)["controls"]["pause"]["allowed"]


@pytest.mark.parametrize("damaged", [Routine, Definition])
def test_a_routine_that_cannot_be_read_is_named_and_hides_no_other(
    world, api, guild, echo, read, damaged
):
    api.routine(echo, description="Sound")
    broken = world.store.get(Routine, guild["id"], api.routine(echo)["id"])
    key = broken.key if damaged is Routine else Definition.key_of(guild["id"], broken.definition_id)
    world.table.commit_each([[Action(key, ANY, world.table.get(key)._replace(body='{"id":1}'))]])
    world.store._cache.clear()

    page = read.overview()
    assert ([row["title"] for row in page["items"]], page["unreadable"]) == (["Sound"], [broken.id])
    assert (read.story(), read.calendar()["unreadable"]) == (["01T09:00 upcoming"], [broken.id])


def test_another_guilds_ids_read_as_ids_that_do_not_exist(world, api, read):
    foreign = api.guild("Other")
    agent = api.agent(foreign)
    routine = api.routine(agent)
    world.run_until(utc("2027-03-01T10:00"))
    ours = read.as_role("operator").api

    for view in ("overview", "calendar", "totals"):
        missing = ours.refused(404, "GET", f"/api/guilds/gld_0000000000/{view}")
        assert ours.refused(404, "GET", f"/api/guilds/{foreign['id']}/{view}") == missing
        for name, theirs in (("agent_id", agent["id"]), ("schedule_id", routine["id"])):
            path = f"{read.path}/{view}"
            assert ours.get(path, **{name: theirs}) == ours.get(path, **{name: "nothing"})
    missing = ours.refused(404, "GET", f"/api/schedules/sch_{read.path[-10:]}0000000000/why")
    assert ours.refused(404, "GET", f"/api/schedules/{routine['id']}/why") == missing


def test_an_agents_token_cannot_read_the_guilds_views(api, echo, read):
    routine, token = api.routine(echo), read.as_role("agent", agent_id=echo["id"]).api

    for view in ("overview", "calendar", "totals"):
        token.refused(403, "GET", f"{read.path}/{view}")
    token.refused(403, "GET", f"/api/schedules/{routine['id']}/why")


def test_no_view_shows_a_secret_that_an_agent_repeats_in_an_error(
    world, api, guild, endpoint, read
):
    secret = "sk-very-secret-value"
    agent = api.agent(guild, endpoint.runner(headers={"X-Key": secret}))
    endpoint.usual = Answer(401, f"Bad key {secret}")
    routine = api.routine(agent)
    world.run_until(utc("2027-03-01T10:00"))

    shown = str([read.overview(), read.calendar(), read.totals(), read.why(routine, "today")])
    assert "401" in shown
    assert secret not in shown
    assert agent["signing_secret"] not in shown
