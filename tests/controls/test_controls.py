import pytest

from tests.support.api import path_of
from tests.support.clock import NINE, iso
from tests.support.staging import outcomes

OPTIONS = {"time_limit": 600, "announce": False, "model": "small", "auto_pause_after": 2}
KEPT = ("cron", "instruction", *OPTIONS)
SIX = {"run_now", "pause", "resume", "edit", "duplicate", "reassign"}


def kept(routine):
    return {name: routine[name] for name in KEPT}


def controls(api, routine):
    return api.get(f"{path_of(routine)}/controls")["controls"]


def many(api, guild, action, *routines, **more):
    body = {"schedule_ids": [routine["id"] for routine in routines], **more}
    return api.post(f"/api/guilds/{guild['id']}/schedules/{action}", body)


def test_a_routine_declares_six_controls(api, agent):
    shown = controls(api, api.routine(agent))

    assert shown.keys() == SIX
    assert {name: each["reason"] for name, each in shown.items() if not each["allowed"]} == {
        "resume": "It is not paused."
    }


@pytest.mark.parametrize("limited", [False, True])
def test_whoever_may_not_change_it_sees_every_control_off(api, guild, agent, limited):
    routine, other = api.routine(agent), api.agent(guild)
    rights = {"role": "operator", "agent_ids": [other["id"]]} if limited else {"role": "viewer"}
    reader = api.acting_as(guild, **rights)

    shown = controls(reader, routine)

    assert [each["allowed"] for each in shown.values()] == [False] * 6
    for action, body in [("run", {}), ("duplicate", {}), ("reassign", {"agent_id": other["id"]})]:
        refused = reader.refused(403, "POST", f"{path_of(routine)}/{action}", body)
        assert {each["reason"] for each in shown.values()} == {refused["detail"]}


def test_a_copy_is_paused_and_has_no_history(world, api, guild, agent):
    routine = api.routine(agent, name="Morning scan", **OPTIONS)
    world.run_until(NINE)

    reply = api.request("POST", f"{path_of(routine)}/duplicate")
    world.run_for(days=1)

    copy = api.get(path_of(reply.json()))
    assert reply.status_code == 201
    assert (copy["name"], copy["paused"], copy["wakes"]) == ("Morning scan (copy)", True, 0)
    assert kept(copy) == kept(routine)
    assert api.runs(guild, schedule_id=copy["id"]) == []
    assert api.get(path_of(routine))["wakes"] == 2


def test_a_copy_of_the_longest_name_can_still_be_saved(api, agent):
    copy = api.post(f"{path_of(api.routine(agent, description='x' * 400))}/duplicate")

    saved = api.patch(path_of(copy), {name: copy[name] for name in ("name", "description")})

    assert saved["name"].endswith("x (copy)")
    assert saved["description"].endswith("x (copy)")


def test_a_reassigned_routine_keeps_all_but_its_agent(world, api, guild, agent, endpoint):
    routine, other = api.routine(agent, **OPTIONS), api.agent(guild, name="Editor")

    moved = api.post(f"{path_of(routine)}/reassign", {"agent_id": other["id"]})
    world.run_until(NINE)

    assert (moved["id"], moved["next_run_at"]) == (routine["id"], iso(NINE))
    assert kept(moved) == kept(routine)
    assert [run["agent_id"] for run in api.runs(guild)] == [other["id"]]
    assert endpoint.calls == []
    api.refused(404, "GET", path_of(routine))


def test_reassigning_cures_an_archived_agent(world, api, guild, agent):
    routine = api.routine(agent)
    api.patch(f"/api/agents/{agent['id']}", {"archived": True})

    moved = api.post(f"{path_of(routine)}/reassign", {"agent_id": api.agent(guild)["id"]})
    world.run_until(NINE)

    assert (moved["health"]["status"], outcomes(api, guild)) == ("ok", [("succeeded", None)])


def test_reassigning_keeps_a_random_next_fire(api, guild, agent):
    window = {"timezone": "UTC", "start": "09:00", "end": "17:00", "max_wakes": 1}
    routine = api.routine(agent, window=window)

    moved = api.post(f"{path_of(routine)}/reassign", {"agent_id": api.agent(guild)["id"]})

    assert moved["next_run_at"] == routine["next_run_at"]


def test_a_slot_waiting_for_a_busy_agent_moves_with_its_routine(world, api, guild, agent):
    routine, other = api.routine(agent), api.agent(guild)
    api.post(f"/api/agents/{agent['id']}/busy", {"seconds": 7200})
    world.run_until(NINE)

    api.post(f"{path_of(routine)}/reassign", {"agent_id": other["id"]})
    world.run_for(hours=2)

    assert [(r["agent_id"], r["scheduled_for"]) for r in api.runs(guild)] == [
        (other["id"], iso(NINE))
    ]


def test_a_refused_reassignment_changes_nothing(api, guild, agent):
    routine, archived = api.routine(agent), api.agent(guild, archived=True)
    barred, foreign = api.agent(guild), api.agent(api.guild("Other"))
    limited = api.acting_as(guild, "operator", agent_ids=[agent["id"]])

    def move(caller, status, target):
        body = {"agent_id": target["id"]}
        return caller.refused(status, "POST", f"{path_of(routine)}/reassign", body)["code"]

    assert move(api, 409, archived) == "agent-archived"
    assert move(api, 404, foreign) == "not-found"
    assert move(limited, 403, barred) == "forbidden"
    assert api.get(path_of(routine)) == routine


def test_neither_control_passes_an_agents_cap(api, guild, agent, seed):
    full, *_ = seed(api.agent(guild), 50)
    target = {"agent_id": full["agent_id"]}

    copied = api.refused(409, "POST", f"{path_of(full)}/duplicate")
    moved = api.refused(409, "POST", f"{path_of(api.routine(agent))}/reassign", target)

    assert copied["code"] == moved["code"] == "limit-reached"


def test_many_are_paused_and_resumed_as_they_were(world, api, guild, agent):
    first, second = api.routine(agent, **OPTIONS), api.routine(agent)
    paused, foreign = api.routine(agent, paused=True), api.routine(api.agent(api.guild("Other")))

    result = many(api, guild, "pause", first, second, first, paused, foreign)
    world.run_until(NINE)

    assert result["schedule_ids"] == [first["id"], second["id"]]
    assert [(each["schedule_id"], each["reason"]) for each in result["skipped"]] == [
        (paused["id"], "already-paused"),
        (foreign["id"], "not-found"),
    ]
    assert outcomes(api, guild) == []
    assert many(api, guild, "resume", first, second)["count"] == 2
    world.run_for(days=1)
    assert outcomes(api, guild) == [("succeeded", None)] * 2
    assert kept(api.get(path_of(first))) == kept(first)


def test_resuming_many_ends_a_timed_pause(api, guild, agent):
    routine = api.routine(agent, paused_until="2027-03-05T00:00:00Z")
    assert controls(api, routine)["resume"]["allowed"]

    many(api, guild, "resume", routine)

    assert api.get(path_of(routine))["next_run_at"] == iso(NINE)


def test_pausing_many_skips_what_the_caller_may_not_change(api, guild, agent):
    own, other = api.routine(agent), api.routine(api.agent(guild))
    limited = api.acting_as(guild, "operator", agent_ids=[agent["id"]])

    result = many(limited, guild, "pause", own, other)

    assert [each["reason"] for each in result["skipped"]] == ["forbidden"]
    assert [api.get(path_of(each))["paused"] for each in (own, other)] == [True, False]


def test_every_control_is_logged_with_who_used_it(api, guild, agent):
    routine, other = api.routine(agent), api.agent(guild, name="Editor")
    lead = api.acting_as(guild, "operator", "Team lead")

    run = lead.post(f"{path_of(routine)}/run")
    lead.post(f"/api/runs/{run['id']}/cancel")
    many(lead, guild, "pause", routine)
    many(lead, guild, "resume", routine)
    lead.post(f"{path_of(routine)}/duplicate")
    lead.post(f"{path_of(routine)}/reassign", {"agent_id": other["id"]})

    log = api.items(f"/api/guilds/{guild['id']}/changes")[::-1]
    ran, cancelled, paused, resumed, copied, moved = (
        each
        for each in log
        if each["actor"]["name"] == "Team lead" and each["target_kind"] != "batch"
    )
    assert (ran["target_id"], ran["after"]) == (routine["id"], {"run_id": run["id"]})
    assert (cancelled["before"], cancelled["action"]) == ({"status": "queued"}, "cancelled")
    assert (paused["before"]["paused"], paused["after"]["paused"]) == (False, True)
    assert (resumed["action"], copied["after"]["name"]) == ("resumed", "Digest (copy)")
    assert (moved["before"]["agent_id"], moved["after"]["agent_id"]) == (agent["id"], other["id"])
    assert moved["summary"] == 'Moved "Digest" from "Scribe" to "Editor"'


def test_another_guilds_ids_answer_as_missing_ones_do(api, guild, agent, job):
    routine, home = api.routine(agent), api.guild("Other")
    api.put(f"/api/agents/{agent['id']}/heartbeat", {"cron": "0 * * * *"})
    run = api.post(f"{path_of(routine)}/run")
    batch = api.post(f"/api/guilds/{guild['id']}/breaker", {"confirm": "PAUSE"})
    stranger, own = api.acting_as(home, "operator"), api.routine(api.agent(home))
    requests = [
        ("GET", "/api/agents/{agent}/schedules/{routine}/controls", None),
        ("POST", "/api/agents/{agent}/schedules/{routine}/run", None),
        ("POST", "/api/agents/{agent}/schedules/{routine}/duplicate", None),
        ("POST", f"/api/agents/{own['agent_id']}/schedules/{{routine}}/run", None),
        ("POST", f"{path_of(own)}/reassign", "agent"),
        ("POST", "/api/agents/{agent}/test", None),
        ("POST", "/api/runs/{run}/cancel", None),
        ("GET", "/api/agents/{agent}/heartbeat", None),
        ("DELETE", "/api/agents/{agent}/heartbeat", None),
        ("GET", "/api/agents/{agent}/overlaps", None),
        ("POST", "/api/agents/{agent}/overlaps/{routine}/dismiss", None),
        ("POST", "/api/guilds/{guild}/breaker", "agent"),
        ("POST", f"/api/guilds/{home['id']}/breaker", "agent"),
        ("GET", "/api/guilds/{guild}/batches", None),
        ("POST", "/api/guilds/{guild}/batches/{batch}/undo", None),
        ("POST", f"/api/guilds/{home['id']}/batches/{{batch}}/undo", None),
        ("GET", "/api/guilds/{guild}/jobs", None),
        *[(method, "/api/jobs/{job}", None) for method in ("GET", "PATCH", "DELETE")],
        *[("POST", f"/api/jobs/{{job}}/{end}", None) for end in ("run", "end", "rotate-secret")],
    ]
    things = {"guild": guild, "agent": agent, "routine": routine, "run": run, "batch": batch}
    real = {name: thing["id"] for name, thing in (things | {"job": job}).items()}
    missing = {name: each[:4] + "0" * (len(each) - 4) for name, each in real.items()}

    for method, path, names in requests:
        foreign, absent = (
            stranger.refused(404, method, path.format(**ids), names and {"agent_id": ids[names]})
            for ids in (real, missing)
        )
        assert foreign == absent, path
