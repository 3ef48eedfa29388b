"""Tokens: shown once, stored hashed, and never with more rights than their maker has."""

import secrets

from shared.engine.edits import Edit
from shared.operations.access import found, found_in, require_admin, require_operator, visible_guild
from shared.operations.callers import RANK, AgentIds, Caller, in_both
from shared.operations.editing import change, create
from shared.operations.listing import in_order
from shared.operations.people import (
    NewPerson,
    SomeAgents,
    add_person,
    check_agents,
    person_called,
    revise_person,
)
from shared.rules.errors import Forbidden, Invalid
from shared.rules.ids import new_id
from shared.rules.model import Id, Model, Name, digest
from shared.rules.options import Role
from shared.rules.zones import ZoneName
from shared.store.records.guilds import Person, Token
from shared.views.guilds import CallerView, NewTokenView, TokenView
from shared.views.pages import PAGE, Page


class NewToken(Model):
    name: Name
    """Its person's, who is added if new."""
    role: Role
    agent_id: Id | None = None
    """The agent whose token it is, or the only one that an operator's may change."""
    agent_ids: SomeAgents = None
    timezone: ZoneName | None = None
    """A new person's."""


def create_token(caller: Caller, guild_id: str, given: NewToken) -> NewTokenView:
    def work(edit: Edit) -> NewTokenView:
        visible_guild(caller, guild_id)
        require_operator(caller)
        agent_ids = _limits(edit, caller, given)
        person = _person_for(edit, caller, given, agent_ids)
        agent_id = given.agent_id if given.role == "agent" else None
        # An agent's tools reach other agents, so its token keeps its maker's limits.
        token, secret = add_token(
            edit, person, given.role, agent_id, caller.agent_ids if agent_id else agent_ids
        )
        limits = in_both(token.agent_ids, person.agent_ids)
        return NewTokenView.showing(token, name=person.name, token=secret, agent_ids=limits)

    return create(caller, guild_id, NewTokenView, work)


def add_token(
    edit: Edit, person: Person, role: Role, agent_id: str | None = None, agent_ids: AgentIds = None
) -> tuple[Token, str]:
    """Stage a token, with no check of anyone's rights. Returns it and its secret."""
    token_id = new_id("tok", edit.guild_id)
    secret = f"{token_id}.{secrets.token_urlsafe(32)}"
    token = Token(
        guild_id=edit.guild_id,
        id=token_id,
        person_id=person.id,
        role=role,
        agent_id=agent_id,
        agent_ids=agent_ids,
        hash=digest(secret),
        created_at=edit.now,
    )
    edit.log(token, "created", f'Made a token for "{person.name}", as {role}')
    return edit.tx.put(token), secret


def list_tokens(
    caller: Caller, guild_id: str, cursor: str | None = None, limit: int = PAGE
) -> Page[TokenView]:
    visible_guild(caller, guild_id)
    store = caller.rt.store
    tokens, cursor = in_order(store, Token, guild_id, cursor, limit)
    people = store.get_many(Person, guild_id, {token.person_id for token in tokens})
    items = [
        TokenView.showing(token, name=people[token.person_id].name)
        for token in tokens
        if _manages(caller, token) and not people[token.person_id].left_at
    ]
    return Page[TokenView](items=items, next_cursor=cursor)


def revoke_token(caller: Caller, guild_id: str, token_id: str) -> None:
    def work(edit: Edit) -> None:
        visible_guild(caller, guild_id)
        token = found_in(caller, guild_id, Token, token_id, "token")
        if not _manages(caller, token):
            raise Forbidden("This token is someone else's. Ask an operator of the whole guild.")
        if token.role == "admin":
            require_admin(caller)
        edit.tx.delete(token)
        _, person = found(caller, Person, token.person_id, "person")
        edit.log(token, "deleted", f'Revoked a token of "{person.name}"')

    change(caller, guild_id, work)


def describe_caller(caller: Caller) -> CallerView:
    return CallerView(
        name=caller.actor.name,
        role=caller.role,
        guild_id=caller.guild_id,
        person_id=caller.actor.person_id,
        agent_id=caller.agent_id,
        agent_ids=caller.agent_ids,
    )


def _manages(caller: Caller, token: Token) -> bool:
    if caller.role != "viewer" and caller.agent_ids is None:
        return True
    return token.person_id == caller.actor.person_id and RANK[token.role] <= RANK[caller.role]


def _limits(edit: Edit, caller: Caller, given: NewToken) -> AgentIds:
    field = "agent_id" if given.agent_id or given.role == "agent" else "agent_ids"
    asked = (given.agent_id, *(given.agent_ids or ())) if given.agent_id else given.agent_ids
    if given.role == "admin":
        require_admin(caller)
    if given.role == "agent" and (not given.agent_id or given.agent_ids is not None):
        raise Invalid("agent_id: An agent's token is for one agent. Give its id here.", field=field)
    if given.role in ("admin", "viewer") and asked is not None:
        raise Invalid(f"{field}: Only an operator's or an agent's token has this.", field=field)
    check_agents(edit, asked, field)
    for agent_id in asked or ():
        require_operator(caller, agent_id)
    return in_both(asked, caller.agent_ids)


def _person_for(edit: Edit, caller: Caller, given: NewToken, agent_ids: AgentIds) -> Person:
    """The person, given the role and the agents that the token names if they lack them."""
    person = person_called(edit, given.name)
    if caller.agent_ids is not None and person and person.id != caller.actor.person_id:
        raise Forbidden("You may change only some agents, so you cannot act for another person.")
    if not person:
        role = "operator" if given.role == "agent" else given.role
        limits = caller.agent_ids if given.role == "agent" else agent_ids
        new = NewPerson(name=given.name, role=role, agent_ids=limits, timezone=given.timezone)
        return add_person(edit, caller, new)
    if person.role == "admin" and person.id != caller.actor.person_id:
        require_admin(caller)
    raised = person
    if given.role != "agent" and RANK[given.role] > RANK[person.role]:
        raised = person.but(role=given.role, agent_ids=agent_ids)
    elif given.role == "operator" and agent_ids and person.agent_ids is not None:
        raised = person.but(agent_ids=tuple(dict.fromkeys(person.agent_ids + agent_ids)))
    return person if raised == person else revise_person(edit, caller, person, raised)
