"""Sessions of the console. One has its token's rights, for as long as that token does."""

import secrets
from datetime import timedelta

from shared.operations.callers import Caller, admin, authenticate, holder_of
from shared.rules.errors import Forbidden
from shared.rules.ids import guild_of
from shared.rules.model import digest
from shared.runtime import Runtime, races
from shared.store.record import NO_GUILD
from shared.store.records.guilds import Token
from shared.store.records.sessions import Session
from shared.store.transaction import Transaction
from shared.vault import same_secret

SESSION_LIFE = timedelta(days=30)
LINK_LIFE = timedelta(hours=1)


def start_session(rt: Runtime, token: str) -> str:
    """The secret of a new session for the holder of this token."""
    caller = authenticate(rt, token)
    if caller.role == "agent":
        raise Forbidden("This is an agent's token. Sign in with a person's.")
    return _new(rt, caller.token_id)


def make_admin_link(rt: Runtime) -> str:
    """A secret that `follow_link` takes once, within the hour."""
    return _new(rt, None, link=True)


def follow_link(rt: Runtime, secret: str) -> str | None:
    """The secret of a new session, unless the link is spent."""
    link = _stored(rt, secret)
    if not link or not link.link or not _holder(rt, link):
        return None
    tx = Transaction()
    tx.delete(link)
    return _add(rt, tx, link.token_id)


def session_caller(rt: Runtime, secret: str) -> Caller | None:
    session = _stored(rt, secret)
    return _holder(rt, session) if session and not session.link else None


def end_session(rt: Runtime, secret: str) -> None:
    tx = Transaction()
    tx.discard(Session.key_of(NO_GUILD, digest(secret)))
    rt.commit(tx)


def _new(rt: Runtime, token_id: str | None, *, link: bool = False) -> str:
    return next(filter(None, (_add(rt, Transaction(), token_id, link=link) for _ in races())))


def _add(rt: Runtime, tx: Transaction, token_id: str | None, *, link: bool = False) -> str | None:
    secret = secrets.token_urlsafe(32)
    tx.put(
        Session(
            guild_id=NO_GUILD,
            id=digest(secret),
            token_id=token_id,
            admin_print=None if token_id else _admin_print(rt),
            link=link,
            expires_at=rt.clock.now() + (LINK_LIFE if link else SESSION_LIFE),
        )
    )
    return secret if rt.commit(tx) else None


def _stored(rt: Runtime, secret: str) -> Session | None:
    session = rt.store.get(Session, NO_GUILD, digest(secret)) if secret else None
    return session if session and not session.expired(rt.clock.now()) else None


def _holder(rt: Runtime, session: Session) -> Caller | None:
    if not session.token_id:
        return admin(rt) if same_secret(session.admin_print or "", _admin_print(rt)) else None
    token = rt.store.get(Token, guild_of(session.token_id), session.token_id)
    return holder_of(rt, token) if token else None


def _admin_print(rt: Runtime) -> str:
    return rt.vault.sign("session", rt.vault.admin_token())
