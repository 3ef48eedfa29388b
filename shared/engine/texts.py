"""What a model run is told of its routine's subagent, skill and playbook."""

from shared.engine.scenes import Scene
from shared.rules.manifest import Sort
from shared.rules.subagents import nearest_first
from shared.store.records.texts import AgentText


def system_prompt(scene: Scene) -> str | None:
    """The agent's, or its subagent's in place of that, and then the skill and the playbook.

    A routine that names none of them costs no read. A name with no text adds nothing.
    """
    prompt = scene.agent.system_prompt if scene.agent else None
    sections = []
    for text in _named_texts(scene):
        if text.sort == "subagent":
            prompt = text.text
        else:
            sections.append(f"# {text.sort.title()}: {text.name}\n\n{text.text}")
    return "\n\n".join(filter(None, [prompt, *sections])) or None


def _named_texts(scene: Scene) -> list[AgentText]:
    if not (definition := scene.definition):
        return []
    named: dict[Sort, tuple[str | None, str | None]] = {
        "subagent": (None, definition.subagent),
        "skill": (definition.subagent, definition.skill),
        "playbook": (definition.subagent, definition.playbook),
    }
    choices = [
        [AgentText.id_for(scene.lock.id, sort, each) for each in nearest_first(under, name)]
        for sort, (under, name) in named.items()
        if name
    ]
    wanted = [text_id for ids in choices for text_id in ids]
    found = scene.rt.store.get_many(AgentText, definition.guild_id, wanted)
    nearest = (next(filter(None, map(found.get, ids)), None) for ids in choices)
    return [text for text in nearest if text]
