"""A sample guild for an empty store."""

from datetime import timedelta

from shared.operations.agents import NewAgent, create_agent
from shared.operations.callers import admin
from shared.operations.guilds import NewGuild, create_guild, list_guilds
from shared.operations.schedules import NewSchedule, create_schedule
from shared.rules.zones import iso
from shared.runtime import Runtime


def fill_if_empty(rt: Runtime) -> None:
    caller = admin(rt)
    if list_guilds(caller).items:
        return
    guild = create_guild(caller, NewGuild(name="Sample guild"), sample=True)
    echo = NewAgent.parse({"name": "Echo", "runner": {"kind": "echo"}})
    agent = create_agent(caller, guild.id, echo)
    window = {"timezone": "Europe/Paris", "start": "09:00", "end": "17:00", "max_wakes": 4}
    for description, instruction, timing in (
        ("First wake-up", "Say hello.", {"at": iso(rt.clock.now() + timedelta(seconds=2))}),
        ("Morning digest", "Sum up what came in overnight.", {"cron": "0 9 * * 1-5"}),
        ("Posts through the day", "Share one thing worth reading.", {"window": window}),
    ):
        given = {"description": description, "instruction": instruction, **timing}
        create_schedule(caller, agent.id, NewSchedule.parse(given))
