"""A sample guild for an empty store."""

from datetime import timedelta

from infra.local.demo.replay import Replay
from infra.local.demo.story import DAYS, Story
from shared.operations.callers import admin
from shared.operations.guilds import list_guilds
from shared.operations.schedules import NewSchedule, create_schedule
from shared.rules.zones import iso
from shared.runtime import Runtime

_FIRST_WAKE_UP = timedelta(seconds=3)


def fill_if_empty(rt: Runtime) -> None:
    """Its past is made up. Its agents are echoes, so its future needs no network."""
    caller = admin(rt)
    if list_guilds(caller).items:
        return
    replay = Replay(rt, timedelta(days=DAYS))
    story = Story(replay)
    story.tell()
    replay.keep()
    first = {
        "description": "First wake-up",
        "instruction": "Say hello. This run is a real one.",
        "at": iso(rt.clock.now() + _FIRST_WAKE_UP),
    }
    create_schedule(caller, story.agents["Scribe"], NewSchedule.parse(first))
