"""The steps of a wake-up one at a time, for staging races and crashes between them."""

from shared.engine.claims import prepare_claims
from shared.engine.leases import start_if_unstarted
from shared.rules.ids import guild_of
from shared.runtime import FireEvent
from shared.store.records.routines import Routine


def key_of(routine):
    return Routine.key_of(guild_of(routine["id"]), routine["id"])


def prepare(world, routine):
    """What a pass has decided about a due routine, not yet written."""
    [claim], _ = prepare_claims(world.rt, [key_of(routine)], now=world.clock.now())
    return claim


def claim(world, routine):
    """The run, holding its agent, with the fire function not yet invoked."""
    prepared = prepare(world, routine)
    assert world.rt.commit(prepared.tx)
    return prepared.starts


def start(world, routine):
    """The run, marked as running, with the agent not yet called."""
    [wake] = start_if_unstarted(world.rt, [claim(world, routine)])
    return wake


def invoke_for(run):
    return FireEvent(runs=(run.id,))


def report(api, call, status="succeeded", **fields):
    """Post a result as the agent that got this wake-up would."""
    callback = call.data["callback"]
    path = callback["url"].removeprefix(api.url)
    return api.using(callback["token"]).request("POST", path, {"status": status, **fields})


def outcomes(api, guild, **filters):
    return [(run["status"], run["reason"]) for run in api.runs(guild, **filters)]
