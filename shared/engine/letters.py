"""What a delivery says, whichever service it goes to."""

from dataclasses import dataclass
from datetime import datetime

from pydantic import JsonValue

from shared.rules.ids import guild_of
from shared.rules.markers import for_readers
from shared.rules.zones import iso
from shared.runtime import Runtime
from shared.store.records.agents import Agent
from shared.store.records.channels import Delivery
from shared.store.records.guilds import Guild
from shared.store.records.notices import News
from shared.store.records.routines import Definition
from shared.store.records.runs import Run, RunOutput


@dataclass(frozen=True)
class Letter:
    id: str
    """The same on every attempt."""
    type: str
    written_at: datetime
    data: dict[str, JsonValue]
    """What a webhook is sent."""
    content: str | News
    """What people are sent: an agent's Markdown, or a notice."""
    link: str | None = None


def letter_for(rt: Runtime, guild: Guild, delivery: Delivery) -> Letter | None:
    """None if the run whose output it carries is no longer kept."""
    link = run_link(rt, delivery.run_id)
    if delivery.carries == "attention":
        link = link or rt.settings.url(f"/console/{guild.id}/attention")
    data: dict[str, JsonValue] = {"guild_id": guild.id, "guild": guild.name, "url": link}
    if news := delivery.news:
        data |= {"id": delivery.notice_id, **news.model_dump(mode="json")}
        return Letter(
            delivery.id, f"guild.{delivery.carries}", delivery.created_at, data, news, link
        )
    if not (run := rt.store.get(Run, guild.id, delivery.run_id or "")):
        return None
    named = ((RunOutput, run.id), (Agent, run.agent_id), (Definition, run.definition_id))
    loaded = rt.store.load(kind.key_of(guild.id, name) for kind, name in named if name)
    long, agent = loaded.get(RunOutput, guild.id, run.id), loaded.get(Agent, guild.id, run.agent_id)
    definition = loaded.get(Definition, guild.id, run.definition_id)
    if not (text := for_readers(long.text if long else run.output)):
        return None
    data |= {
        "run_id": run.id,
        "schedule_id": run.schedule_id,
        "agent_id": None if agent and agent.job else run.agent_id,
        "title": definition.title if definition else None,
        "scheduled_for": iso(run.scheduled_for),
        "output": text,
        "output_truncated": bool(long and long.truncated),
    }
    return Letter(delivery.id, "routine.output", delivery.created_at, data, text, link)


def run_link(rt: Runtime, run_id: str | None) -> str | None:
    """Where a person is sent to see a run."""
    return rt.settings.url(f"/console/{guild_of(run_id)}/runs/{run_id}") if run_id else None
