"""Who is asking, from the token that they hold."""

from dataclasses import dataclass
from typing import NamedTuple

from shared.rules.errors import Unauthenticated
from shared.rules.ids import guild_of
from shared.rules.model import digest
from shared.rules.options import Role
from shared.runtime import Runtime
from shared.store.records.changes import Actor
from shared.store.records.guilds import Guild, Person, Token
from shared.vault import same_secret

RANK: dict[Role, int] = {"viewer": 0, "agent": 1, "operator": 2, "admin": 3}
AgentIds = tuple[str, ...] | None
"""The agents that someone may change, or None for all."""


class Repeatable(NamedTuple):
    """A request that may be sent again and must then get the same answer."""

    key: str
    fingerprint: str


@dataclass(frozen=True)
class Caller:
    rt: Runtime
    role: Role
    actor: Actor
    guild_id: str | None = None
    """None for an admin, who sees every guild."""
    person: Person | None = None
    token_id: str | None = None
    agent_id: str | None = None
    """Whose token this is, in the role `agent`."""
    agent_ids: AgentIds = None
    run_id: str | None = None
    """Set for a callback token, which can only report on that run."""
    repeatable: Repeatable | None = None

    def may_change(self, agent_id: str) -> bool:
        allowed = self.agent_ids is None or agent_id in self.agent_ids
        return allowed and RANK[self.role] >= RANK["operator"]


def admin(rt: Runtime) -> Caller:
    return Caller(rt, "admin", Actor(kind="admin", name="Admin"))


def authenticate(rt: Runtime, secret: str) -> Caller:
    named = secret.partition(".")[0]
    if named.startswith("run_") and same_secret(secret, rt.vault.callback_token(named)):
        actor = Actor(kind="agent", name="Agent", run_id=named)
        return Caller(rt, "agent", actor, guild_of(named), agent_ids=(), run_id=named)
    token = rt.store.get(Token, guild_of(named), named) if named.startswith("tok_") else None
    if token and same_secret(digest(secret), token.hash) and (caller := holder_of(rt, token)):
        return caller
    if secret and same_secret(secret, rt.vault.admin_token()):
        return admin(rt)
    raise Unauthenticated("Send a valid token, as the header Authorization: Bearer <token>.")


def holder_of(rt: Runtime, token: Token) -> Caller | None:
    """A token has the lesser of its own rights and its person's. None if either is gone."""
    keys = (
        Guild.key_of(token.guild_id, token.guild_id),
        Person.key_of(token.guild_id, token.person_id),
    )
    loaded = rt.store.load(keys)
    guild, person = loaded.at(Guild, keys[0]), loaded.at(Person, keys[1])
    if not guild or guild.deleted or not person or person.left_at:
        return None
    role = token.role if token.agent_id else min(token.role, person.role, key=RANK.__getitem__)
    return Caller(
        rt,
        role,
        Actor(
            kind="agent" if token.agent_id else "person",
            name=person.name,
            person_id=person.id,
            agent_id=token.agent_id,
        ),
        guild_id=None if role == "admin" else guild.id,
        person=person,
        token_id=token.id,
        agent_id=token.agent_id,
        agent_ids=in_both(token.agent_ids, person.agent_ids),
    )


def in_both(some: AgentIds, others: AgentIds) -> AgentIds:
    if some is None or others is None:
        return others if some is None else some
    return tuple(agent_id for agent_id in some if agent_id in others)
