from datetime import UTC, datetime

import pytest
from standardwebhooks import Webhook

from shared.store.records.agents import Agent
from tests.support.clock import NINE
from tests.support.endpoint import Answer
from tests.support.staging import claim, invoke_for, outcomes
from tests.support.telling import notify

WARNING = "This pauses the whole mission. The ideas that it has raised stay as they are."


def path(job):
    return f"/api/jobs/{job['id']}"


def signed_with(secret, call):
    at, wake_id = call.headers["webhook-timestamp"], call.headers["webhook-id"]
    sent = datetime.fromtimestamp(int(at), UTC)
    signature = Webhook(secret).sign(wake_id, sent, call.body.decode())
    return signature in call.headers["webhook-signature"].split()


def test_a_job_calls_its_own_endpoint_and_has_no_agent(world, api, guild, job, endpoint):
    world.run_until(NINE)

    [call], [run] = endpoint.calls, api.runs(guild, schedule_id=job["id"])
    assert (call.data["schedule_id"], call.data["source"]) == (job["id"], "data_sync")
    assert call.data["agent_id"] is job["agent_id"] is run["agent_id"] is None
    assert signed_with(job["signing_secret"], call)
    assert api.items(f"/api/guilds/{guild['id']}/agents") == []
    shown = api.get(path(job))
    assert (shown["owner"]["name"], shown["wakes"]) == ("Docs site", 1)
    assert "signing_secret" not in shown


def test_the_agent_behind_it_cannot_be_used_as_one(world, api, guild, agent, job):
    [hidden] = [each.id for each in world.store.query(Agent, guild["id"]) if each.job]
    routine = api.routine(agent)

    api.refused(404, "DELETE", f"/api/agents/{hidden}")
    api.refused(404, "PATCH", f"/api/agents/{hidden}/schedules/{job['id']}", {"paused": True})
    moving = f"/api/agents/{agent['id']}/schedules/{routine['id']}/reassign"
    api.refused(404, "POST", moving, {"agent_id": hidden})
    api.refused(404, "POST", f"/api/jobs/{routine['id']}/end")


def test_the_agent_behind_it_is_never_named(world, api, guild, register, endpoint, inbox):
    notify(api, guild, inbox)
    job = register(auto_pause_after=1).json()
    [hidden] = world.store.query(Agent, guild["id"])
    endpoint.will(Answer(500))
    world.run_until(NINE)
    api.post(f"/api/runs/{api.post(f'{path(job)}/run')['id']}/cancel")
    api.post(f"{path(job)}/rotate-secret", {})
    api.patch(path(job), {"runner": {"kind": "echo"}, "owner": {"name": "Wiki"}})

    views = ["changes", "stream", "attention", "overview", "calendar", "totals", "runs"]
    texts = {view: api.request("GET", f"/api/guilds/{guild['id']}/{view}").text for view in views}
    assert [view for view, text in texts.items() if hidden.id in text] == []
    assert inbox.calls[0].data["agent_id"] is None
    newest = api.items(f"/api/guilds/{guild['id']}/changes")[:3]
    assert [(c["target_id"], c["summary"]) for c in newest] == [
        (job["id"], 'Changed the owner of "Sync the docs"'),
        (job["id"], 'Changed the runner of "Wiki"'),
        (job["id"], 'Rotated the signing secret of "Docs site"'),
    ]


def test_each_job_has_a_busy_lock_of_its_own(world, api, guild, register, endpoint):
    endpoint.usual = Answer(202)
    first, second = (register(cron="*/5 9 * * *").json() for _ in range(2))

    world.run_until(NINE.replace(minute=20))

    assert sorted(c.data["schedule_id"] for c in endpoint.calls) == sorted(
        [first["id"], second["id"]]
    )
    assert api.refused(409, "POST", f"{path(first)}/run")["code"] == "already-running"


def test_it_runs_now_but_is_not_duplicated_or_reassigned(world, api, guild, job):
    controls = api.get(f"{path(job)}/controls")["controls"]
    api.post(f"{path(job)}/run")
    world.drain()

    assert outcomes(api, guild) == [("succeeded", None)]
    assert "Docs site" in controls["duplicate"]["reason"] == controls["reassign"]["reason"]


@pytest.mark.parametrize("among_many", [False, True])
def test_its_pause_warning_must_be_acknowledged(api, guild, register, among_many):
    job = register(source="mission_tick", pause_warning=WARNING).json()
    method, where, body = "PATCH", path(job), {"paused": True}
    if among_many:
        method, where = "POST", f"/api/guilds/{guild['id']}/schedules/pause"
        body = {"schedule_ids": [job["id"]]}

    refused = api.refused(409, method, where, body)

    assert (refused["code"], refused["pause_warning"]) == ("acknowledgement-required", WARNING)
    assert not api.get(path(job))["paused"]
    assert api.get(f"{path(job)}/controls")["controls"]["pause"]["warning"] == WARNING
    api.ok(method, where, body | {"acknowledge": True})
    assert api.get(path(job))["paused"]
    assert not api.patch(path(job), {"paused": False})["paused"]


def test_a_timed_pause_must_be_acknowledged_too(api, register):
    job = register(pause_warning=WARNING).json()

    refused = api.refused(409, "PATCH", path(job), {"paused_until": "2027-03-05T00:00:00Z"})

    assert refused["code"] == "acknowledgement-required"


def test_the_breakers_dry_run_shows_its_pause_warning(api, guild, register):
    register(pause_warning=WARNING)

    preview = api.post(f"/api/guilds/{guild['id']}/breaker", {"dry_run": True})

    assert [each["warning"] for each in preview["pause_warnings"]] == [WARNING]


def test_an_ended_job_is_over_for_good_and_not_broken(world, api, guild, job, endpoint):
    world.clock.set(NINE)
    run = claim(world, job)

    ended = api.post(f"{path(job)}/end")
    world.fire(invoke_for(run))
    world.run_for(days=2)

    assert (ended["ended"], ended["paused"], ended["next_run_at"]) == (True, False, None)
    assert api.post(f"{path(job)}/end")["health"]["status"] == "ok"
    assert endpoint.calls == []
    assert api.refused(409, "PATCH", path(job), {"paused": False})["code"] == "ended"
    assert api.refused(409, "POST", f"{path(job)}/run")["code"] == "ended"
    [row] = api.items(f"/api/guilds/{guild['id']}/overview")
    assert row["status"] == "ended"


def test_taking_back_a_skip_restores_the_slot_but_not_an_ended_job(api, job):
    assert api.post(f"{path(job)}/skip")["next_run_at"] == "2027-03-02T09:00:00Z"
    assert api.delete(f"{path(job)}/skip")["next_run_at"] == job["next_run_at"]
    api.post(f"{path(job)}/skip")
    api.post(f"{path(job)}/end")

    api.refused(409, "DELETE", f"{path(job)}/skip")

    assert api.get(path(job))["ended"]


def test_undoing_the_breaker_does_not_revive_a_job_ended_since(api, guild, job):
    batch = api.post(f"/api/guilds/{guild['id']}/breaker", {"confirm": "PAUSE"})
    api.post(f"{path(job)}/end")

    undone = api.post(f"/api/guilds/{guild['id']}/batches/{batch['id']}/undo")

    assert (undone["restored"], api.get(path(job))["ended"]) == (0, True)


def test_its_endpoint_and_secret_can_be_changed(world, api, guild, job, endpoint):
    runner = {"kind": "webhook", "url": f"{endpoint.url}/new", "headers": {"X-Key": "key-in-clear"}}

    edited = api.patch(path(job), {"runner": runner, "owner": {"name": "Help site"}})
    rotated = api.post(f"{path(job)}/rotate-secret", {"grace_seconds": 0})
    world.run_until(NINE)

    [call] = endpoint.calls
    assert (call.path, call.headers["x-key"]) == ("/new", "key-in-clear")
    assert signed_with(rotated["signing_secret"], call)
    assert not signed_with(job["signing_secret"], call)
    assert edited["owner"] == {"name": "Help site", "url": None}
    assert "key-in-clear" not in str([edited, api.items(f"/api/guilds/{guild['id']}/changes")])


def test_deleting_it_leaves_nothing_behind(world, api, guild, job, endpoint):
    api.delete(path(job))
    world.run_until(NINE)

    api.refused(404, "GET", path(job))
    assert (endpoint.calls, world.store.query(Agent, guild["id"])) == ([], [])


def test_jobs_are_listed_by_source(api, guild, agent, register):
    api.routine(agent)
    made = [register(source=name).json() for name in ("Data sync", "data-sync", "work_schedule")]

    listed = api.items(f"/api/guilds/{guild['id']}/jobs", source="Data sync", limit=1)
    rows = api.items(f"/api/guilds/{guild['id']}/overview", source="Data sync")

    assert [each["id"] for each in listed] == sorted(each["id"] for each in made[:2])
    assert sorted(each["id"] for each in rows) == [each["id"] for each in listed]


@pytest.mark.parametrize(
    "fields",
    [
        {"source": "heartbeat"},
        {"source": "<b>"},
        {"owner": {"name": "Docs", "url": "javascript:alert(1)"}},
        {"runner": {"kind": "pull"}},
    ],
)
def test_a_bad_registration_names_its_field(world, guild, register, fields):
    reply = register(**fields)

    assert (reply.status_code, reply.json()["field"]) == (422, *fields)
    assert world.store.query(Agent, guild["id"]) == []


def test_only_an_operator_of_the_whole_guild_changes_a_job(api, guild, agent, job):
    limited = api.acting_as(guild, "operator", agent_ids=[agent["id"]])

    assert limited.get(path(job))["id"] == job["id"]
    limited.refused(403, "POST", f"{path(job)}/end")
    limited.refused(403, "DELETE", path(job))
