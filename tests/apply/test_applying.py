from datetime import timedelta

import pytest

from infra.agent_files.mistakes import Mistakes
from shared.rules.errors import Refusal, Unavailable
from tests.support.api import path_of
from tests.support.engines import both_engines

BRIEF = """
timezone: America/Chicago
automations:
  brief:
    schedule: daily at 08:00
    message: Write the brief.
"""
TWO = BRIEF + "  sweep:\n    schedule: every 7 minutes\n"


def many(files, agents, message="Look."):
    for agent in range(agents):
        entries = (f"  a{agent}-{n}: {{schedule: hourly, message: {message}}}" for n in range(50))
        files.write("\n".join(["automations:", *entries]), f"agent-{agent}/agent.md")


@both_engines
def test_applying_twice_changes_nothing(world, files):
    files.write(TWO + "  soon:\n    schedule: in 20 minutes\n")
    assert [action for action, _ in files.actions()] == ["create"] * 4
    world.run_for(minutes=8)
    routines, log = files.routines(), files.log()

    again = files.apply()

    assert (again["changes"], again["unchanged"]) == ([], 3)
    assert (files.routines(), files.log()) == (routines, log)
    assert routines["sweep"]["wakes"] == 1


def test_a_one_off_that_has_gone_is_not_made_again(world, files):
    files.write("automations:\n  soon:\n    schedule: in 20 minutes")
    files.apply()
    world.run_for(hours=1)
    assert files.actions() == []

    world.clock.advance(days=100)

    assert files.actions() == []


def test_a_new_message_keeps_the_plan_and_a_new_schedule_does_not(world, files):
    files.write(TWO)
    files.apply()
    world.clock.advance(minutes=3)
    before = files.routines()

    files.write(TWO.replace("08:00", "09:00") + "    message: Sweep.\n")
    changes = {each["name"]: each["fields"] for each in files.apply()["changes"]}

    after = files.routines()
    assert {name: set(fields) for name, fields in changes.items()} == {
        "brief": {"timing"},
        "sweep": {"instruction"},
    }
    assert after["sweep"]["next_run_at"] == before["sweep"]["next_run_at"]
    assert after["brief"]["id"] == before["brief"]["id"]
    assert after["brief"]["next_run_at"] == "2027-03-01T15:00:00Z"


def test_a_key_that_leaves_the_file_goes_back_to_its_default(files):
    bounded = "{when: hourly, max_runs: 3}"
    files.write(f"time_limit: 90\nautomations:\n  a: {{schedule: {bounded}, skill: s}}")
    files.apply()

    files.write("automations:\n  a: {schedule: hourly}")
    files.apply()

    routine = files.routines()["a"]
    assert (routine["skill"], routine["max_runs"]) == (None, None)
    assert files.agents()["scribe"]["time_limit"] is None


def test_a_dry_run_shows_what_an_apply_does_and_writes_nothing(world, files):
    files.write(TWO + "runner: {kind: webhook, url: 'http://127.0.0.1:9/wake'}")
    log = files.log()

    dry = files.apply(dry_run=True)

    assert (files.log(), files.agents(), list(world.invokes)) == (log, {}, [])
    assert {(each["id"], each["signing_secret"]) for each in dry["changes"]} == {(None, None)}
    assert [(each["action"], each["name"]) for each in dry["changes"]] == files.actions()


def test_other_routines_and_other_agents_are_left_alone(api, files):
    files.write(BRIEF)
    files.write("automations:\n  theirs: {schedule: hourly}", "other/agent.md")
    files.apply()
    api.routine(files.agents()["scribe"], name="by hand", description="brief")
    before = files.routines()

    files.write("automations:")
    files.apply("scribe", prune=True, force=True)

    assert files.routines() == {name: before[name] for name in ("theirs", "by hand")}


@pytest.mark.parametrize("pause", [{"paused": True}, {"paused_until": "2027-04-01T00:00:00Z"}])
def test_a_pause_is_no_drift_and_is_never_undone(api, files, pause):
    files.write(BRIEF)
    files.apply()
    api.patch(path_of(files.routines()["brief"]), pause)
    assert files.actions() == []

    files.write(BRIEF.replace("08:00", "10:00"))

    assert files.actions(force=True) == [("update", "brief")]
    assert pause.items() <= files.routines()["brief"].items()


def test_a_removed_automation_is_paused_until_it_is_pruned(files):
    files.write(TWO)
    files.apply()
    files.write(BRIEF)
    assert files.actions() == [("pause", "sweep")]
    assert files.actions() == []

    files.write(TWO)
    assert "Resume it" in files.apply()["notices"][0]["detail"]
    assert files.routines()["sweep"]["paused_by"] == "removed"

    files.write(BRIEF)
    assert files.actions(prune=True) == [("delete", "sweep")]
    assert list(files.routines()) == ["brief"]


@pytest.mark.parametrize(
    "by_hand",
    [
        lambda api, routine, _: api.patch(path_of(routine), {"instruction": "Mine."}),
        lambda api, routine, _: api.patch(path_of(routine), {"cron": "0 6 * * *"}),
        lambda api, routine, _: api.patch(path_of(routine), {"time_limit": 60}),
        lambda api, routine, _: api.delete(path_of(routine)),
        lambda api, routine, to: api.post(f"{path_of(routine)}/reassign", {"agent_id": to["id"]}),
    ],
)
def test_an_edit_by_hand_is_drift_and_needs_force(api, guild, files, by_hand):
    file = files.write(BRIEF)
    files.apply()
    applied = files.routines()["brief"]
    by_hand(api, applied, api.agent(guild, name="Other"))
    files.write(TWO)
    log = files.log()

    assert files.actions(dry_run=True) == [("drift", "brief"), ("create", "sweep")]
    with pytest.raises(Refusal, match=rf"(?s)drift.*{file}:3: .*--force"):
        files.apply()
    assert files.log() == log

    files.apply(force=True)
    same = ("agent_id", "instruction", "cron", "timezone", "time_limit")
    assert [files.routines()["brief"][key] for key in same] == [applied[key] for key in same]
    assert files.actions() == []


def test_putting_the_same_edit_in_the_file_ends_the_drift(api, files):
    files.write(BRIEF + "model: small")
    files.apply()
    api.patch(path_of(files.routines()["brief"]), {"instruction": "Mine.", "cron": "0 6 * * *"})
    api.patch(f"/api/agents/{files.agents()['scribe']['id']}", {"model": "large", "coach": True})
    assert files.actions(dry_run=True) == [("drift", "scribe"), ("drift", "brief")]

    files.write(BRIEF.replace("Write the brief.", "Mine.").replace("08:", "06:") + "model: large")

    assert "drift" not in dict(files.actions())
    assert files.agents()["scribe"]["coach"] is True


def test_an_agent_renamed_by_hand_gets_no_twin(api, files):
    files.write(BRIEF)
    files.apply()
    api.patch(f"/api/agents/{files.agents()['scribe']['id']}", {"name": "Clerk"})

    assert files.actions(dry_run=True) == [("drift", "scribe")]
    assert files.actions(force=True) == [("update", "scribe")]
    assert list(files.agents()) == ["scribe"]


def test_an_edit_by_hand_is_not_pruned_without_force(api, files):
    files.write(TWO)
    files.apply()
    api.patch(path_of(files.routines()["sweep"]), {"instruction": "Mine."})
    files.write(BRIEF)

    assert files.actions(prune=True, dry_run=True) == [("drift", "sweep")]
    assert files.actions(prune=True, force=True) == [("delete", "sweep")]


def test_what_only_the_server_can_refuse_stops_everything_and_has_its_line(files):
    files.write(BRIEF, "a/agent.md")
    file = files.write(TWO + f"    message: {'x' * 2001}\n  c:\n    trigger: t\n    delivery: ops")
    log = files.log()

    with pytest.raises(Mistakes) as refused:
        files.apply()

    too_long, no_channel = refused.value.mistakes
    assert (too_long.file, too_long.line, no_channel.line) == (file, 8, 11)
    assert "instruction_limit" in too_long.detail
    assert files.log() == log


def test_one_routine_too_many_is_found_before_any_is_written(api, guild, files):
    api.routine(api.agent(guild, name="agent-1"))
    many(files, 2)

    with pytest.raises(Mistakes, match="has 50 routines"):
        files.apply()

    assert len(files.routines()) == 1


def test_a_manifest_too_large_for_one_request_is_applied_whole(files):
    many(files, 2, message="é" * 1000)

    files.apply()

    routines = files.routines()
    assert len(routines) == 100
    assert {routine["instruction"] for routine in routines.values()} == {"é" * 1000}


def test_an_apply_that_was_cut_short_is_finished_by_the_next(world, files, monkeypatch):
    many(files, 1)
    commit, made = world.table.commit_each, []

    def failing(commits):
        if len(made) == 2:
            raise Unavailable("The table is away.")
        made.append(commits)
        return commit(commits)

    with monkeypatch.context() as outage, pytest.raises(Refusal, match="applying again"):  # noqa: PT012
        outage.setattr(world.table, "commit_each", failing)
        files.apply()
    some = files.routines()

    assert 0 < len(some) < 50
    assert files.apply()["unchanged"] == len(some)
    assert len(files.routines()) == 50


def test_an_apply_has_the_rights_of_its_token(api, guild, files):
    mine = api.agent(guild, name="scribe")
    api.agent(guild, name="other")
    limited = api.acting_as(guild, "operator", agent_ids=[mine["id"]])
    files.write(BRIEF)
    files.write(BRIEF, "other/agent.md")
    files.write(BRIEF, "new/agent.md")

    assert len(files.apply("scribe", limited)["changes"]) == 2
    for under in ("other", "new"):
        with pytest.raises(Mistakes, match="Ask"):
            files.apply(under, limited)
    with pytest.raises(Refusal, match="viewer"):
        files.apply("scribe", api.acting_as(guild, "viewer"))
    with pytest.raises(Refusal, match="no such guild"):
        files.apply("scribe", api.acting_as(api.guild("Other"), "operator"))


def test_a_recipe_stays_on_the_checklist_until_resumed_or_dismissed(world, api, guild, files):
    url = f"/api/guilds/{guild['id']}/checklist"
    files.write(TWO)
    files.apply(paused=True)
    files.apply()
    world.run_until(world.clock.now() + timedelta(days=1))
    assert api.runs(guild) == []
    assert [item["name"] for item in api.get(url)["items"]] == ["brief", "sweep"]

    api.patch(path_of(files.routines()["brief"]), {"paused": False})
    [left] = api.get(url)["items"]
    api.acting_as(guild, "viewer").refused(403, "POST", f"{url}/dismiss")
    closed = api.post(f"{url}/dismiss", {"schedule_ids": [left["schedule_id"]]})

    assert closed == {"open": False, "items": []}
    assert files.actions(paused=True) == []
    assert {name: each["paused"] for name, each in files.routines().items()} == {
        "brief": False,
        "sweep": True,
    }
