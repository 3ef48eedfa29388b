"""Which of a guild's agents a file means. A miss makes a twin, and both would run."""

from collections import defaultdict

from shared.operations.applying.progress import Progress
from shared.rules.manifest import DeclaredAgent, Manifest, name_key
from shared.store.records.agents import Agent
from shared.store.records.declared import Declared
from shared.store.store import Store
from shared.views.applying import Remark

_STRAY = (
    "It was applied from here, has no file here now, and is left to run. "
    "Stop it with `routines agents edit NAME --archive`, or delete it."
)


def agents_by_name(store: Store, guild_id: str, renamed: dict[str, str]) -> dict[str, list[Agent]]:
    """One that was renamed by hand or in its file is found under both names."""
    by_name = defaultdict(list)
    agents = {a.id: a for a in store.query(Agent, guild_id) if not a.deleted and not a.job}
    for agent in agents.values():
        by_name[name_key(agent.name)].append(agent)
    for last in store.get_many(Declared, guild_id, agents).values():
        by_name.setdefault(name_key(last.name), [agents[last.id]])
    for new, old in renamed.items():
        by_name.setdefault(new, by_name[old])
    return by_name


def find_renamed(progress: Progress, manifest: Manifest) -> tuple[dict[str, str], list[Remark]]:
    """Of the agents that have left the files: old names by new, and notices of the rest."""
    if not manifest.under:
        return {}, []
    store, guild_id = progress.caller.rt.store, progress.guild_id
    by_name = agents_by_name(store, guild_id, {})
    new = [each for each in manifest.agents if name_key(each.name) not in by_name]
    named = {a.id for each in manifest.agents for a in by_name.get(name_key(each.name), ())}
    others = {a.id: a for some in by_name.values() for a in some if a.id not in named}
    left = [
        last
        for last in store.get_many(Declared, guild_id, others).values()
        if manifest.under in last.whereabouts
    ]
    automations = defaultdict(set)
    for last in store.query(Declared, guild_id) if left and new else ():
        if last.schedule_id and not last.removed:
            automations[last.id.partition("#")[0]].add(name_key(last.name))
    renamed, strays = {}, []
    for last in left:
        old = others[last.id]
        heirs = [each for each in new if _carries_on(each, old, last, automations[old.id])]
        if len(heirs) == 1:
            new.remove(heirs[0])
            renamed[name_key(heirs[0].name)] = name_key(old.name)
        elif not old.archived:
            strays.append(Remark(kind="agent", name=old.name, detail=_STRAY))
    return renamed, strays


def _carries_on(new: DeclaredAgent, old: Agent, last: Declared, automations: set[str]) -> bool:
    """It would inherit the Memory and the runner, so the same path is not proof enough."""
    names = {name_key(each.name) for each in new.automations}
    same_prompt = new.system_prompt == old.system_prompt
    if new.whereabouts[:1] == last.whereabouts[:1]:
        return bool(names & automations) or (same_prompt and bool(new.system_prompt or not names))
    return same_prompt and names == automations and bool(names or new.system_prompt)
