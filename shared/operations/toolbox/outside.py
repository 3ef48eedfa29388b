"""The tools of an agent that runs elsewhere, by its own token or by a run's callback token."""

from dataclasses import replace
from typing import Any

from pydantic import JsonValue

from shared.operations.access import visible_agent
from shared.operations.callers import Caller
from shared.operations.toolbox.errands import Errand, errand_of_run, working_for
from shared.operations.toolbox.naming import NAME_CHAT, may_name_chat
from shared.operations.toolbox.offers import (
    ALL,
    call_if_offered,
    not_withdrawn,
    offered,
    routine_tools,
)
from shared.operations.toolbox.specs import Answer, Spec, filled
from shared.rules.errors import Conflict, Forbidden, NotFound, Refusal, Unavailable
from shared.rules.ids import guild_of
from shared.rules.model import Model, Name
from shared.store.records.agents import Lock
from shared.store.records.guilds import Person

_HOST_FIELDS = {
    "reply_to": {
        "anyOf": [{"type": "string"}, {"type": "object"}],
        "description": "The host's own name for this conversation, if it has given you one. "
        "Each wake-up hands it back, so that the answer finds its way here.",
    },
    "on_behalf_of": {
        "type": "string",
        "description": "The host's name for the person asking, if it has given you one.",
    },
}


class Host(Model):
    reply_to: JsonValue = None
    on_behalf_of: Name | None = None


class ToolView(Model):
    name: str
    description: str
    input_schema: dict[str, Any]
    read_only: bool


def list_tools(caller: Caller) -> list[ToolView]:
    """An agent token's list does not shrink while a routine runs, since clients keep theirs."""
    if caller.run_id:
        errand = errand_of_run(caller.rt, caller.run_id, guild_of(caller.run_id))
        return [_view(errand, spec) for spec in offered(errand)]
    errand = _own_errand(caller)
    held = _holding_errand(errand)
    naming = [NAME_CHAT] if held and may_name_chat(held) else []
    specs = not_withdrawn(errand, routine_tools(errand.agent) + naming)
    return [_view(errand, spec) for spec in specs]


def call_tool(caller: Caller, name: str, arguments: dict[str, Any], call_id: str | None) -> Answer:
    """Raises only for the wrong kind of token or an unknown tool. Other refusals are answers."""
    own = None if caller.run_id else _own_errand(caller)
    if not (spec := ALL.get(name)):
        raise NotFound("tool", "List the tools to see their names.")
    try:
        host = Host.parse(filled({name: arguments.get(name) for name in _HOST_FIELDS}))
        errand = _token_errand(own, spec, host) if own else _callback_errand(caller, host)
        rest = {name: value for name, value in arguments.items() if name not in _HOST_FIELDS}
        return call_if_offered(replace(errand, reply_to=host.reply_to), spec, rest, call_id)
    except Unavailable:
        raise
    except Refusal as refusal:
        return Answer.refusing(refusal)


def require_agent(caller: Caller) -> None:
    if not caller.agent_id and not caller.run_id:
        raise Forbidden("The tools are an agent's. Make a token with the role agent, and use that.")


def _own_errand(caller: Caller) -> Errand:
    require_agent(caller)
    guild, agent = visible_agent(caller, str(caller.agent_id))
    return Errand(working_for(caller.rt, agent, caller.person, caller.agent_ids), guild, agent)


def _callback_errand(caller: Caller, host: Host) -> Errand:
    run_id = str(caller.run_id)
    errand = errand_of_run(caller.rt, run_id, guild_of(run_id))
    if not errand.unattended and not _is_for_its_person(errand, host):
        name = errand.caller.actor.name
        raise Forbidden(f"This run works for {name} alone. Leave on_behalf_of out.")
    return errand


def _token_errand(own: Errand, spec: Spec, host: Host) -> Errand:
    """A call belongs to the run that holds the agent, unless the host says it is someone else's.

    No claim of the host's lets a change through while a routine's run holds the agent.
    """
    held = _holding_errand(own)
    if held and held.unattended:
        return _on_behalf(own, host) if spec.read_only else held
    if (
        held
        and held.run
        and held.run.attempt
        and host.reply_to is None
        and _is_for_its_person(held, host)
    ):
        return held.within(own.caller)
    return _on_behalf(own, host)


def _holding_errand(own: Errand) -> Errand | None:
    rt, guild_id = own.caller.rt, own.guild.id
    lock = rt.store.get(Lock, guild_id, own.agent.id)
    if not lock or not lock.holder or not lock.holder.startswith("run_"):
        return None
    try:
        return errand_of_run(rt, lock.holder, guild_id)
    except Conflict:
        return None


def _is_for_its_person(errand: Errand, host: Host) -> bool:
    actor = errand.caller.actor
    return not host.on_behalf_of or host.on_behalf_of.casefold() in (
        actor.person_id,
        actor.name.casefold(),
    )


def _on_behalf(own: Errand, host: Host) -> Errand:
    """For one of the guild's people, by name or id, or else for a guest of the token's person."""
    if not (named := host.on_behalf_of):
        return own
    rt = own.caller.rt
    people = rt.store.query(Person, own.guild.id)
    alike = [each for each in people if named.casefold() in (each.id, each.name.casefold())]
    if person := min(alike, key=lambda each: each.left_at is not None, default=None):
        errand = replace(own, caller=working_for(rt, own.agent, person)).within(own.caller)
        return errand.acting(on_behalf_of=person.name)
    # The zone of the token's person says nothing of a guest's.
    caller = replace(own.caller, person=None)
    return replace(own, caller=caller, guest=True).acting(on_behalf_of=named)


def _view(errand: Errand, spec: Spec) -> ToolView:
    schema = spec.schema
    if spec is not NAME_CHAT and not errand.run:
        schema = schema | {"properties": schema["properties"] | _HOST_FIELDS}
    return ToolView(
        name=spec.name,
        description=spec.description(errand),
        input_schema=schema,
        read_only=spec.read_only,
    )
