"""Invitations: a link that works once, and gives its person a token."""

import secrets
from datetime import timedelta
from typing import NamedTuple

from shared.engine.edits import Edit
from shared.operations.access import found, found_in, operated_guild, require_admin, visible_guild
from shared.operations.callers import RANK, Caller, holder_of
from shared.operations.editing import change, create
from shared.operations.listing import in_order
from shared.operations.people import NewPerson, add_person, person_called
from shared.operations.tokens import add_token
from shared.rules.errors import Conflict, NotFound
from shared.rules.ids import derived_id, guild_of
from shared.rules.model import digest
from shared.runtime import Runtime
from shared.store.records.changes import Actor
from shared.store.records.guilds import Guild, Person, Token
from shared.store.records.invitations import Invitation
from shared.vault import same_secret
from shared.views.guilds import NewTokenView
from shared.views.invitations import InvitationView, NewInvitationView, Welcome
from shared.views.pages import PAGE, Page

INVITATION_LIFE = timedelta(days=7)


class _Open(NamedTuple):
    guild: Guild
    person: Person
    invitation: Invitation


def invite(caller: Caller, guild_id: str, given: NewPerson) -> NewInvitationView:
    """Add a person, and make their link."""

    def work(edit: Edit) -> NewInvitationView:
        operated_guild(caller, guild_id)
        if person_called(edit, given.name):
            detail = "name: Someone here has this name. Choose another, or make them a new link."
            raise Conflict(detail, field="name")
        return _add_invitation(edit, caller, add_person(edit, caller, given))

    return create(caller, guild_id, NewInvitationView, work)


def invite_again(caller: Caller, guild_id: str, person_id: str) -> NewInvitationView:
    """Their earlier link stops working. Their tokens go on."""

    def work(edit: Edit) -> NewInvitationView:
        operated_guild(caller, guild_id)
        person = edit.rt.store.get_many(Person, guild_id, [person_id]).get(person_id)
        if not person or person.left_at:
            raise NotFound("person")
        if person.role == "admin":
            require_admin(caller)
        return _add_invitation(edit, caller, person)

    return create(caller, guild_id, NewInvitationView, work)


def list_invitations(
    caller: Caller, guild_id: str, cursor: str | None = None, limit: int = PAGE
) -> Page[InvitationView]:
    """Those that would work now."""
    visible_guild(caller, guild_id)
    page, cursor = in_order(caller.rt.store, Invitation, guild_id, cursor, limit)
    standing = filter(None, (_if_open(caller.rt, each) for each in page))
    items = [InvitationView.showing(each.invitation, name=each.person.name) for each in standing]
    return Page[InvitationView](items=items, next_cursor=cursor)


def withdraw_invitation(caller: Caller, guild_id: str, invitation_id: str) -> None:
    def work(edit: Edit) -> None:
        operated_guild(caller, guild_id)
        invitation = found_in(caller, guild_id, Invitation, invitation_id, "invitation")
        if invitation.role == "admin":
            require_admin(caller)
        _, person = found(caller, Person, invitation.person_id, "person")
        edit.tx.delete(invitation)
        edit.log(invitation, "deleted", f'Withdrew the invitation of "{person.name}"')

    change(caller, guild_id, work)


def read_invitation(rt: Runtime, key: str) -> Welcome:
    """Reading does not use it up, since chat programs fetch the links that they are sent."""
    guild, person, invitation = _opened_by(rt, key)
    return Welcome.showing(invitation, name=person.name, guild_name=guild.name)


def accept_invitation(rt: Runtime, key: str) -> NewTokenView:
    guild, person, _ = _opened_by(rt, key)

    def work(edit: Edit) -> NewTokenView:
        _, person, invitation = _opened_by(rt, key)
        edit.tx.delete(invitation)
        edit.log(invitation, "accepted", f'"{person.name}" accepted their invitation')
        token, secret = add_token(edit, person, invitation.role, agent_ids=invitation.agent_ids)
        return NewTokenView.showing(token, name=person.name, token=secret)

    actor = Actor(kind="person", name=person.name, person_id=person.id)
    return change(Caller(rt, "viewer", actor, guild.id), guild.id, work)


def _add_invitation(edit: Edit, caller: Caller, person: Person) -> NewInvitationView:
    invitation_id = derived_id("inv", edit.guild_id, person.id)
    key = f"{invitation_id}.{secrets.token_urlsafe(32)}"
    invitation = edit.tx.overwrite(
        Invitation(
            guild_id=edit.guild_id,
            id=invitation_id,
            person_id=person.id,
            role=person.role,
            agent_ids=person.agent_ids,
            hash=digest(key),
            invited_by=caller.actor.name,
            inviter_token_id=caller.token_id,
            created_at=edit.now,
            expires_at=edit.now + INVITATION_LIFE,
        )
    )
    edit.log(invitation, "created", f'Invited "{person.name}", as {person.role}')
    # In the query, because API Gateway's access log holds the path.
    url = edit.rt.settings.url(f"/console/join?key={key}")
    return NewInvitationView.showing(invitation, name=person.name, url=url)


def _opened_by(rt: Runtime, key: str) -> _Open:
    named = key.partition(".")[0]
    known = guild_of(named) != guild_of("") and rt.store.get(Invitation, guild_of(named), named)
    if known and same_secret(digest(key), known.hash) and (opened := _if_open(rt, known)):
        return opened
    raise NotFound("invitation", "It has been used, withdrawn or has expired. Ask for a new link.")


def _if_open(rt: Runtime, invitation: Invitation) -> _Open | None:
    guild = rt.store.get(Guild, invitation.guild_id, invitation.guild_id)
    person = rt.store.get(Person, invitation.guild_id, invitation.person_id)
    if not guild or guild.deleted or not person or person.left_at:
        return None
    if invitation.expired(rt.clock.now()) or not _inviter_still_may(rt, invitation):
        return None
    return _Open(guild, person, invitation)


def _inviter_still_may(rt: Runtime, invitation: Invitation) -> bool:
    """So that nobody keeps a way back in, in the form of a link that they made earlier."""
    if not (token_id := invitation.inviter_token_id):
        return True
    token = rt.store.get(Token, guild_of(token_id), token_id)
    inviter = holder_of(rt, token) if token else None
    least = max(RANK["operator"], RANK[invitation.role])
    return bool(inviter and inviter.agent_ids is None and RANK[inviter.role] >= least)
