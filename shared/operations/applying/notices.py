"""What a manifest names that the guild does not have yet. None of it stops an apply."""

from collections.abc import Iterator

from shared.operations.applying.progress import Progress
from shared.rules.manifest import Automation, DeclaredAgent, Manifest, Sort, name_key
from shared.rules.subagents import nearest_first
from shared.store.records.agents import Agent
from shared.store.records.events import Connection
from shared.store.records.hooks import Lifecycle
from shared.views.applying import Remark

_FILES: dict[Sort, str] = {
    "subagent": "subagents/{}/agent.md",
    "skill": "skills/{}/SKILL.md",
    "playbook": "playbooks/{}.md",
}


def notices_for(progress: Progress, manifest: Manifest) -> list[Remark]:
    store, guild_id = progress.caller.rt.store, progress.guild_id
    lifecycles = {name_key(each.name) for each in store.query(Lifecycle, guild_id)}
    connections = {name_key(each.name) for each in store.query(Connection, guild_id)}
    agents = store.get_many(Agent, guild_id, progress.agent_ids.values())

    def lacks(agent: DeclaredAgent, automation: Automation) -> Iterator[tuple[str, str]]:
        if (name := automation.lifecycle) and name_key(name) not in lifecycles:
            yield "lifecycle", f"It needs repair, and will not run. {Lifecycle.missing(name)}"
        connection = automation.event.connection if automation.event else None
        if connection and name_key(connection) not in connections:
            yield "connection", f'There is no connection called "{connection}" yet.'
        # Any other agent is only told the name, and may well have the text itself.
        if agents[progress.agent_ids[agent.name]].runner.kind == "model":
            yield from _texts_lacking(agent, automation)

    return [
        Remark(kind="automation", name=each.name, agent=agent.name, field=field, detail=detail)
        for agent in manifest.agents
        for each in agent.automations
        for field, detail in lacks(agent, each)
    ]


def _texts_lacking(agent: DeclaredAgent, automation: Automation) -> Iterator[tuple[str, str]]:
    present = {(text.sort, name_key(text.name)) for text in agent.texts}
    for sort, file in _FILES.items():
        if not (name := getattr(automation, sort)):
            continue
        meanings = nearest_first(None if sort == "subagent" else automation.subagent, name)
        if not any((sort, name_key(each)) in present for each in meanings):
            yield sort, f'The model gets no text for "{name}". Write it in {file.format(name)}.'
