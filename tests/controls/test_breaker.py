from datetime import timedelta
from itertools import count

import pytest

from shared.engine.leases import start_if_unstarted
from shared.operations import breaker
from shared.rules.errors import Unavailable
from shared.store.records.batches import Batch
from shared.store.records.routines import Routine
from tests.support.api import path_of
from tests.support.clock import NINE, iso
from tests.support.crashes import failing
from tests.support.endpoint import Answer
from tests.support.engines import both_engines
from tests.support.staging import claim, invoke_for, outcomes, prepare, report

WHOLE = {"confirm": "PAUSE"}
TICKET = {"type": "ticket.opened"}


def trip(api, guild, agent=None, **more):
    scope = {"agent_id": agent["id"]} if agent else WHOLE
    return api.post(f"/api/guilds/{guild['id']}/breaker", scope | more)


def undo_path(guild, batch):
    return f"/api/guilds/{guild['id']}/batches/{batch['id']}/undo"


def undoable(api, guild):
    return api.get(f"/api/guilds/{guild['id']}/batches")


def causes(world, guild):
    return {routine.id: routine.paused for routine in world.store.query(Routine, guild["id"])}


def changes(api, guild):
    return api.items(f"/api/guilds/{guild['id']}/changes", limit=200)


def of_a_batch(actions):
    return any(action.key.kind.startswith("batch") for action in actions)


@pytest.fixture
def cast(api, guild, agent, job):
    other = api.agent(guild, name="Editor")
    return {
        "routine": api.routine(agent, time_limit=600),
        "heartbeat": api.put(f"/api/agents/{agent['id']}/heartbeat", {"cron": "0 9 * * *"}),
        "trigger": api.routine(agent, event=TICKET),
        "paused": api.routine(agent, paused=True),
        "other": api.routine(other),
        "job": job,
    }


def paused_by_breaker(world, guild, cast):
    found = causes(world, guild)
    return {name for name, each in cast.items() if found[each["id"]] == "breaker"}


@both_engines
def test_an_agents_breaker_pauses_all_that_is_its_own(world, api, guild, agent, cast):
    reply = api.request("POST", f"/api/guilds/{guild['id']}/breaker", {"agent_id": agent["id"]})

    assert (reply.status_code, reply.json()["count"]) == (201, 3)
    assert paused_by_breaker(world, guild, cast) == {"routine", "heartbeat", "trigger"}


def test_the_guilds_breaker_stops_every_source_and_deletes_nothing(world, api, guild, cast):
    batch = trip(api, guild)
    api.post(f"/api/guilds/{guild['id']}/events", {"id": "1", **TICKET, "payload": {}})
    world.run_for(days=1)

    assert batch["count"] == 5
    assert paused_by_breaker(world, guild, cast) == cast.keys() - {"paused"}
    assert "succeeded" not in dict(outcomes(api, guild))
    kept = api.get(path_of(cast["routine"]))
    assert (kept["cron"], kept["time_limit"]) == ("0 9 * * *", 600)


def test_a_dry_run_gives_the_counts_and_writes_nothing(world, api, guild, agent, cast, endpoint):
    endpoint.will(Answer(202))
    run = api.post(f"{path_of(cast['routine'])}/run")
    world.drain()
    api.post(f"/api/guilds/{guild['id']}/events", {"id": "1", **TICKET, "payload": {}})
    world.drain()
    log = changes(api, guild)

    reply = api.request("POST", f"/api/guilds/{guild['id']}/breaker", {"dry_run": True})

    counts = {"count": 5, "agents": 2, "heartbeats": 1, "triggers": 1, "jobs": 1}
    flights = {"in_flight": 1, "run_ids": [run["id"]], "unstarted": 1}
    assert reply.status_code == 200
    assert reply.json().items() >= (counts | flights).items()
    assert "not cancelled" in reply.json()["detail"]
    assert trip(api, guild, agent, dry_run=True)["count"] == 3
    assert changes(api, guild) == log


@pytest.mark.parametrize("body", [{}, {"confirm": "pause"}, {"agent_id": None, "confirm": "yes"}])
def test_the_guilds_breaker_wants_the_word(world, api, guild, agent, body):
    api.routine(agent)

    refused = api.refused(422, "POST", f"/api/guilds/{guild['id']}/breaker", body)

    assert refused["code"] == "confirmation-required"
    assert set(causes(world, guild).values()) == {None}


def test_it_takes_the_rights_that_pausing_each_would(api, guild, agent, cast):
    limited = api.acting_as(guild, "operator", agent_ids=[agent["id"]])
    path = f"/api/guilds/{guild['id']}/breaker"

    limited.refused(403, "POST", path, WHOLE)
    limited.refused(403, "POST", path, {"agent_id": cast["other"]["agent_id"]})
    own, whole = trip(limited, guild, agent), trip(api, guild)

    limited.refused(403, "POST", undo_path(guild, whole))
    api.acting_as(guild, "viewer").refused(403, "POST", undo_path(guild, own))
    assert limited.post(undo_path(guild, own))["restored"] == 3


def test_too_large_a_scope_is_refused_before_any_write(api, guild, cast, monkeypatch):
    monkeypatch.setattr(breaker, "MOST_AT_ONCE", 4)
    log = changes(api, guild)

    refused = api.refused(409, "POST", f"/api/guilds/{guild['id']}/breaker", WHOLE)

    assert (refused["code"], changes(api, guild)) == ("limit-reached", log)


def test_undo_restores_exactly_what_was_paused(world, api, guild, cast):
    before, batch = causes(world, guild), trip(api, guild)
    world.clock.advance(minutes=15)
    assert [each["id"] for each in undoable(api, guild)] == [batch["id"]]

    undone = api.post(undo_path(guild, batch))
    world.run_until(NINE)

    assert undone == {"restored": 5, "skipped": []}
    assert causes(world, guild) == before
    assert outcomes(api, guild) == [("succeeded", None)] * 4
    assert undoable(api, guild) == []
    logged = [each["action"] for each in changes(api, guild) if each["target_id"] == batch["id"]]
    assert logged == ["undone", "created"]


def test_undo_keeps_a_next_fire_that_is_still_ahead_and_replays_none(world, api, guild, agent):
    window = {"timezone": "UTC", "start": "09:00", "end": "17:00", "max_wakes": 1}
    random, passed = api.routine(agent, window=window), api.routine(agent, cron="5 * * * *")
    batch = trip(api, guild)
    world.run_for(minutes=10)

    api.post(undo_path(guild, batch))

    assert api.get(path_of(random))["next_run_at"] == random["next_run_at"]
    assert api.get(path_of(passed))["next_run_at"] == iso(NINE.replace(minute=5))


def test_undo_leaves_later_changes_alone(world, api, guild, agent):
    edited, repaused, deleted, ran = (api.routine(agent) for _ in range(4))
    batch = trip(api, guild)
    api.patch(path_of(edited), {"instruction": "Something else."})
    api.patch(path_of(repaused), {"paused": False})
    api.patch(path_of(repaused), {"paused": True})
    api.delete(path_of(deleted))
    api.post(f"{path_of(ran)}/run")
    world.drain()

    undone = api.post(undo_path(guild, batch))

    assert undone["restored"] == 1
    assert {each["schedule_id"]: each["reason"] for each in undone["skipped"]} == {
        edited["id"]: "changed",
        repaused["id"]: "changed",
        deleted["id"]: "deleted",
    }
    expected = {edited["id"]: "breaker", repaused["id"]: "person", ran["id"]: None}
    assert causes(world, guild) == expected


def test_undo_works_once_and_for_fifteen_minutes(world, api, guild, agent):
    routine, first = api.routine(agent), trip(api, guild)
    api.post(undo_path(guild, first))
    second = trip(api, guild)

    assert api.refused(409, "POST", undo_path(guild, first))["code"] == "already-undone"
    world.clock.advance(minutes=15, seconds=1)
    assert api.refused(409, "POST", undo_path(guild, second))["code"] == "undo-expired"
    assert (undoable(api, guild), api.get(path_of(routine))["paused"]) == ([], True)
    api.refused(422, "POST", f"/api/guilds/{guild['id']}/schedules/resume", {})


def test_a_repeated_request_gets_the_batch_that_undoes_it(api, guild, agent):
    api.routine(agent)
    path, headers = f"/api/guilds/{guild['id']}/breaker", {"Idempotency-Key": "once"}

    first, second = (api.post(path, WHOLE, headers=headers) for _ in range(2))

    assert (second, second["count"]) == (first, 1)


def test_a_run_under_way_finishes(world, api, guild, agent, endpoint):
    api.routine(agent)
    endpoint.will(Answer(202))
    world.run_until(NINE)

    trip(api, guild)
    report(api, endpoint.calls[0])

    assert outcomes(api, guild) == [("succeeded", None)]


@pytest.mark.parametrize("undone", [False, True])
@pytest.mark.parametrize("timing", [{"cron": "0 9 * * *"}, {"at": iso(NINE)}])
def test_a_claimed_run_never_starts(world, api, guild, agent, endpoint, timing, undone):
    routine = api.routine(agent, **timing)
    world.clock.set(NINE)
    run = claim(world, routine)
    world.clock.advance(milliseconds=5)

    batch = trip(api, guild)
    if undone:
        api.post(undo_path(guild, batch))
    world.fire(invoke_for(run))

    assert (outcomes(api, guild), endpoint.calls) == ([("cancelled", "paused")], [])


def test_a_claim_decided_before_the_breaker_is_lost(world, api, guild, agent):
    routine = api.routine(agent)
    world.clock.set(NINE)
    prepared = prepare(world, routine)

    trip(api, guild, agent)

    assert not world.rt.commit(prepared.tx)


def test_a_run_left_behind_by_a_reassignment_never_starts(world, api, guild, agent):
    routine = api.routine(agent)
    world.clock.set(NINE)
    run = claim(world, routine)
    api.post(f"{path_of(routine)}/reassign", {"agent_id": api.agent(guild)["id"]})

    trip(api, guild, agent)

    assert start_if_unstarted(world.rt, [run]) == []
    assert causes(world, guild) == {routine["id"]: None}


def test_500_routines_stay_stopped_through_a_crash_after_every_part(
    world, api, guild, table, endpoint, seed
):
    for _ in range(10):
        seed(api.agent(guild, endpoint.runner()), 50)
    world.clock.set(NINE - timedelta(seconds=10))

    with failing(table, after=1, error=Unavailable):
        batch = trip(api, guild)
    assert (batch["count"], batch["state"]) == (500, "applying")
    world.run_until(NINE)
    progress = []
    while (due := world.store.get(Batch, guild["id"], batch["id"]).due) is not None:
        progress.append(sum(map(bool, causes(world, guild).values())))
        with failing(table, after=2, error=Unavailable, counts=of_a_batch):
            world.run_until(due + timedelta(seconds=35))
    world.run_for(days=1)

    assert len(set(progress)) > 20
    assert list(causes(world, guild).values()) == ["breaker"] * 500
    assert (api.runs(guild), endpoint.calls) == ([], [])
    assert sum(each["action"] == "paused" for each in changes(api, guild)) == 500


def test_the_undo_of_500_routines_finishes_by_itself(world, api, guild, table, seed):
    for _ in range(10):
        seed(api.agent(guild), 50)
    batch = trip(api, guild)

    with failing(table, after=12) as stopped:
        api.post(undo_path(guild, batch))
    assert stopped
    assert set(causes(world, guild).values()) == {"breaker", None}
    world.run_for(minutes=20)

    routines = world.store.query(Routine, guild["id"])
    assert [routine.due_at for routine in routines] == [NINE] * 500


def test_a_crash_at_any_write_pauses_all_or_none_and_leaves_no_halt(world, api, table, seed):
    for writes in count():
        guild = api.guild()
        agent = api.agent(guild)
        seed(agent, 20)
        with failing(table, after=writes) as stopped:
            trip(api, guild, agent)
        soon = world.clock.now() + timedelta(seconds=10)
        later = api.routine(agent, at=iso(soon))
        world.run_for(minutes=3)

        found = causes(world, guild)
        assert found.pop(later["id"]) is None
        assert set(found.values()) == {"breaker" if writes else None}
        assert outcomes(api, guild) == [("succeeded", None)]
        if not stopped:
            break
    assert writes >= 4


def test_an_edit_while_a_batch_is_cut_short_does_not_escape_it(world, api, guild, agent, table):
    routine = api.routine(agent)
    with failing(table, after=1):
        trip(api, guild, agent)
    [batch] = undoable(api, guild)

    api.patch(path_of(routine), {"instruction": "Something else."})
    target = {"agent_id": api.agent(guild)["id"]}
    assert api.refused(409, "POST", f"{path_of(routine)}/reassign", target)["code"] == "halted"
    world.run_for(minutes=2)
    assert api.get(path_of(routine))["paused"]

    assert api.post(undo_path(guild, batch))["restored"] == 1
    assert api.get(path_of(routine))["instruction"] == "Something else."


def test_a_batch_that_was_cut_short_can_be_undone_at_once(world, api, guild, agent, table):
    api.routine(agent)
    with failing(table, after=1):
        trip(api, guild)

    api.post(undo_path(guild, undoable(api, guild)[0]))
    world.run_until(NINE)

    assert outcomes(api, guild) == [("succeeded", None)]
