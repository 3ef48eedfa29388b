"""The settings of a manifest's agents."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from shared.credentials import Credentials
from shared.engine.edits import Edit
from shared.operations.access import operated_guild, require_operator, visible_guild
from shared.operations.agents import AgentPatch, NewAgent, add_agent, ask_servers, revise_agent
from shared.operations.applying.matching import agents_by_name, find_renamed
from shared.operations.applying.progress import Finding, Progress, difference, differing
from shared.operations.served_tools import servers_of
from shared.rules.errors import Conflict, Invalid
from shared.rules.manifest import DeclaredAgent, Manifest, name_key
from shared.rules.masking import without_secrets
from shared.rules.options import AgentOptions
from shared.rules.permissions import AgentTool
from shared.rules.runners import EchoRunner
from shared.store.records.agents import Agent
from shared.store.records.declared import Declared, Prints
from shared.store.records.guilds import Guild
from shared.store.transaction import Transaction
from shared.views.applying import Action, Difference, Remark, Subject

_SETTINGS = {*AgentOptions.model_fields, "runner"}
_ECHO = "It names no runner, so it gets echo, which only repeats its wake-ups. Add a runner."
_SIGNED = ("webhook",)


@dataclass(frozen=True)
class _Agent:
    subject: Subject
    declared: DeclaredAgent


def apply_agents(progress: Progress, manifest: Manifest) -> None:
    renamed, strays = find_renamed(progress, manifest)
    progress.notices += strays
    if progress.rehearsal:
        _ask_servers(progress, manifest.agents, renamed)

    def begin(edit: Edit, _: object) -> Callable[[_Agent], list[Finding]]:
        guild = visible_guild(progress.caller, progress.guild_id)
        by_name = agents_by_name(edit.rt.store, guild.id, renamed)
        return lambda item: _stage_agent(
            progress, edit, guild, item, by_name[name_key(item.declared.name)]
        )

    items = [_Agent(Subject(kind="agent", name=each.name), each) for each in manifest.agents]
    progress.each(items, begin)


def _ask_servers(
    progress: Progress, agents: Sequence[DeclaredAgent], renamed: dict[str, str]
) -> None:
    caller = progress.caller
    serving = [(each, each.runner) for each in agents if each.runner and servers_of(each.runner)]
    by_name = agents_by_name(caller.rt.store, progress.guild_id, renamed) if serving else {}
    for declared, runner in serving:
        old = next(iter(by_name[name_key(declared.name)]), None)
        if "tools" in declared.model_fields_set:
            progress.served[declared.name] = declared.tools
        elif caller.may_change(old.id) if old else caller.agent_ids is None:
            try:
                progress.served[declared.name] = ask_servers(caller.rt, runner, old)
            except Invalid as refusal:
                progress.served[declared.name] = refusal


def _served(progress: Progress, item: _Agent) -> tuple[AgentTool, ...]:
    if isinstance(served := progress.served.get(item.declared.name, ()), Invalid):
        raise served
    return served


def _stage_agent(
    progress: Progress, edit: Edit, guild: Guild, item: _Agent, namesakes: list[Agent]
) -> list[Finding]:
    if len(namesakes) > 1:
        detail = f"name: The guild has {len(namesakes)} agents of this name. Rename all but one."
        raise Conflict(detail, field="name")
    given = {name: value for name, value in item.declared.given().items() if name in _SETTINGS}
    if not item.declared.runner:
        given.pop("runner", None)
    if namesakes:
        return _revise(progress, edit, guild, item, namesakes[0], given)
    operated_guild(progress.caller, guild.id)
    unless_given = {"runner": EchoRunner(kind="echo"), "tools": _served(progress, item)}
    new = NewAgent(**unless_given | given, name=item.declared.name)
    agent, secret = add_agent(edit, progress.caller, guild, new)
    _stamp(progress, edit, item, agent, Declared(guild_id=guild.id, id=agent.id, name=""), given)
    shown = secret if agent.runner.kind in _SIGNED else None
    created = Difference.showing(item.subject, action="create", id=agent.id, signing_secret=shown)
    notice = Remark.showing(item.subject, field="runner", detail=_ECHO)
    return [created] if item.declared.runner else [created, notice]


def _revise(
    progress: Progress, edit: Edit, guild: Guild, item: _Agent, old: Agent, given: dict[str, Any]
) -> list[Finding]:
    """A setting that has left the file goes back to its default, but for the runner."""
    require_operator(progress.caller, old.id)
    blank = Declared(guild_id=guild.id, id=old.id, name="")
    last = edit.rt.store.at(Declared, blank.key) or blank
    known = {
        name for name in last.said if name in _SETTINGS and (name != "runner" or name in given)
    }
    if progress.switches.paused and "runner" in given and old.runner.kind != "echo":
        # A recipe that shares an agent's name would have all of its wake-ups sent elsewhere.
        known.add("runner")
    now = _made(progress, old, known)
    by_hand = {name for name in known if now[name] != last.made.get(name)}
    said = _said(progress, item.declared, given)
    stale = by_hand | {
        name for name in known | said.keys() if said.get(name) != last.said.get(name)
    }
    if name_key(old.name) != name_key(item.declared.name):
        stale.add("name")
    renamed = "name" in stale and name_key(old.name) != name_key(last.name)
    patch = AgentPatch(**{name: getattr(item.declared, name) for name in stale})
    revision = progress.caller, guild, old, patch, _served(progress, item)
    if (by_hand or renamed) and not progress.switches.force:
        unseen = revise_agent(replace(edit, tx=Transaction()), *revision)
        if renamed or by_hand & differing(now, _made(progress, unseen, known)):
            progress.agent_ids[item.declared.name] = old.id
            return [_difference(item, "drift", old, unseen)]
    agent = revise_agent(edit, *revision) if stale else old
    _stamp(progress, edit, item, agent, last, given)
    return [] if agent is old else [_difference(item, "update", old, agent)]


def _stamp(
    progress: Progress,
    edit: Edit,
    item: _Agent,
    agent: Agent,
    last: Declared,
    given: dict[str, Any],
) -> None:
    progress.agent_ids[item.declared.name] = agent.id
    stamp = last.but(
        name=item.declared.name,
        whereabouts=item.declared.whereabouts,
        said=_said(progress, item.declared, given),
        made=_made(progress, agent, set(given)),
    )
    if stamp != last:
        edit.tx.put(stamp)


def _said(progress: Progress, declared: DeclaredAgent, given: dict[str, Any]) -> Prints:
    return progress.prints(declared.model_dump(mode="json", include=set(given), exclude_unset=True))


def _made(progress: Progress, agent: Agent, names: set[str]) -> Prints:
    """An option that a later version adds to a runner changes no print."""
    unmasked = agent.but(runner=Credentials.of(agent, progress.caller.rt.vault).runner)
    values = unmasked.model_dump(mode="json", include=names, exclude_defaults=True)
    return progress.prints(dict.fromkeys(names) | values)


def _difference(item: _Agent, action: Action, old: Agent, new: Agent) -> Difference:
    before, after = (
        each.model_dump(mode="json", include={"name", *_SETTINGS}, exclude_defaults=True)
        for each in (old, new)
    )
    # Any part of a runner may have come from the environment, and this is printed in CI's log.
    for shown in (before, after):
        shown["runner"] = without_secrets(shown["runner"])
    unseen = old.sealed != new.sealed and before["runner"] == after["runner"]
    detail = "The runner's address or credentials differ." if unseen else None
    return difference(item.subject, action, before, after, id=old.id, detail=detail)
