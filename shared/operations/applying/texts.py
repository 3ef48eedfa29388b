"""The skills, playbooks and subagents' prompts of a manifest's agents."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from shared.engine.edits import Edit
from shared.operations.applying.progress import Finding, Progress, difference
from shared.rules.manifest import DeclaredAgent, DeclaredText
from shared.store.records.agents import Agent
from shared.store.records.texts import AgentText
from shared.views.applying import Action, Difference, Subject


@dataclass(frozen=True)
class _Text:
    subject: Subject
    agent_id: str
    id: str
    declared: DeclaredText | None


def apply_texts(progress: Progress, agents: Sequence[DeclaredAgent]) -> None:
    """Only a file writes one, so a text that has left its folder is deleted."""
    stored = defaultdict(list)
    for text in progress.caller.rt.store.query(AgentText, progress.guild_id):
        stored[text.id.partition("#")[0]].append(text)
    items: dict[str, _Text] = {}
    for agent in agents:
        agent_id = progress.agent_ids[agent.name]
        old_and_new: list[AgentText | DeclaredText] = [*stored[agent_id], *agent.texts]
        for each in old_and_new:
            text_id = AgentText.id_for(agent_id, each.sort, each.name)
            subject = Subject(kind=each.sort, name=each.name, agent=agent.name)
            declared = each if isinstance(each, DeclaredText) else None
            items[text_id] = _Text(subject, agent_id, text_id, declared)

    def begin(edit: Edit, some: Sequence[_Text]) -> Callable[[_Text], list[Finding]]:
        store = edit.rt.store
        texts = store.get_many(AgentText, edit.guild_id, (item.id for item in some))
        owners = store.get_many(Agent, edit.guild_id, (item.agent_id for item in some))
        return lambda item: _stage_text(edit, item, owners.get(item.agent_id), texts.get(item.id))

    progress.each(list(items.values()), begin)


def _stage_text(
    edit: Edit, item: _Text, agent: Agent | None, old: AgentText | None
) -> list[Finding]:
    before, after = ({"text": each.text} if each else {} for each in (old, item.declared))
    if before == after or not agent or agent.deleted:
        return []
    if item.declared:
        edit.tx.overwrite(AgentText.showing(item.declared, guild_id=edit.guild_id, id=item.id))
    elif old:
        edit.tx.delete(old)
    action: Action = "update" if before and after else "create" if after else "delete"
    summary = f'{action.title()}d the {item.subject.kind} "{item.subject.name}" of "{agent.name}"'
    edit.log(agent, "updated", summary)
    if action == "update":
        return [difference(item.subject, action, before, after)]
    return [Difference.showing(item.subject, action=action)]
