"""Everything that a decision about one routine or run needs, read together."""

from dataclasses import dataclass
from datetime import date, datetime

from shared.rules.runs import Reason
from shared.rules.zones import zone
from shared.runtime import Runtime
from shared.store.record import Record
from shared.store.records.agents import Agent, Lock
from shared.store.records.guilds import Guild
from shared.store.records.routines import DayCount, Definition, Routine
from shared.store.records.runs import Run, RunInput
from shared.store.store import Loaded
from shared.store.table import Key

Subject = Routine | Run


@dataclass
class Scene:
    """A guild or an agent that has been deleted is None here."""

    rt: Runtime
    guild: Guild | None
    agent: Agent | None
    lock: Lock
    routine: Routine | None
    definition: Definition | None
    day: DayCount | None = None
    input: RunInput | None = None

    @property
    def records(self) -> list[Record]:
        """Those that a later read is likely to find unchanged."""
        return [each for each in (self.guild, self.agent, self.definition) if each]

    def day_of(self, instant: datetime) -> date:
        return instant.astimezone(zone(self.guild and self.guild.timezone)).date()

    @property
    def on_hold(self) -> bool:
        """Whether nothing unattended may start on this agent."""
        if not self.guild or not self.agent:
            return True
        return not self.guild.routines_enabled or bool(self.guild.halt or self.agent.halt)

    def before_switch_on(self, slot: datetime) -> bool:
        return bool(self.guild and self.guild.enabled_at and slot < self.guild.enabled_at)

    def stop_reason(self, run: Run) -> Reason | None:
        """Why this run must no longer start, if it has been stopped since it was made."""
        if not self.guild or not self.agent or (run.schedule_id and not self.routine):
            return Reason.DELETED
        if self.agent.archived:
            return Reason.AGENT_ARCHIVED
        if run.under_way or not run.trigger.unattended or not self.routine:
            return None
        if not self.guild.routines_enabled or self.before_switch_on(run.scheduled_for):
            return Reason.GUILD_OFF
        resumed = self.routine.resumed_at
        was_stopped = run.halted or (resumed and run.scheduled_for < resumed)
        if self.on_hold or self.routine.paused or was_stopped:
            return Reason.PAUSED
        return None


def load_scene(rt: Runtime, subject: Subject) -> Scene:
    return scene_in(rt, rt.store.load(keys_for(subject)), subject)


def keys_for(subject: Subject) -> list[Key]:
    guild_id, agent_id = subject.guild_id, subject.agent_id
    keys = [
        Guild.key_of(guild_id, guild_id),
        Agent.key_of(guild_id, agent_id),
        Lock.key_of(guild_id, agent_id),
    ]
    if subject.definition_id:
        keys.append(Definition.key_of(guild_id, subject.definition_id))
    if isinstance(subject, Run):
        keys.append(DayCount.key_of(guild_id, day_id(subject)))
        if subject.schedule_id:
            keys.append(Routine.key_of(guild_id, subject.schedule_id))
        if subject.has_input:
            keys.append(RunInput.key_of(guild_id, subject.id))
    return keys


def scene_in(rt: Runtime, loaded: Loaded, subject: Subject) -> Scene:
    """From a read that included `keys_for(subject)`."""
    guild_id, agent_id = subject.guild_id, subject.agent_id
    guild, agent = loaded.get(Guild, guild_id, guild_id), loaded.get(Agent, guild_id, agent_id)
    scene = Scene(
        rt=rt,
        guild=guild if guild and not guild.deleted else None,
        agent=agent if agent and not agent.deleted else None,
        lock=loaded.get(Lock, guild_id, agent_id) or Lock(guild_id=guild_id, id=agent_id),
        routine=subject if isinstance(subject, Routine) else None,
        definition=loaded.get(Definition, guild_id, subject.definition_id),
    )
    if isinstance(subject, Run):
        scene.routine = loaded.get(Routine, guild_id, subject.schedule_id)
        scene.day = loaded.get(DayCount, guild_id, day_id(subject)) or new_day(subject)
        scene.input = loaded.get(RunInput, guild_id, subject.id)
    return scene


def day_id(run: Run) -> str:
    return DayCount.id_for(run.day, run.schedule_id, run.agent_id)


def new_day(run: Run) -> DayCount:
    return DayCount(
        guild_id=run.guild_id,
        id=day_id(run),
        day=run.day,
        agent_id=run.agent_id,
        schedule_id=run.schedule_id,
    )
