"""An event that comes to a connection's address, with a signature in place of a token."""

from collections.abc import Callable

from shared.engine.events import receive
from shared.inbound import Post, event_in
from shared.operations.access import found
from shared.operations.callers import admin
from shared.rules.errors import Invalid, Refusal, TooLarge, Unauthenticated
from shared.rules.events import Why
from shared.rules.ids import timed_id
from shared.rules.model import storable
from shared.runtime import Runtime
from shared.store.records.events import Arrival, Connection
from shared.store.transaction import Transaction
from shared.views.events import Started


def take_in(rt: Runtime, connection_id: str, read: Callable[[], Post]) -> Started | None:
    """None if the sender was only checking the address. `read` may refuse a body's size."""
    guild, connection = found(admin(rt), Connection, connection_id, "connection")
    secret = rt.vault.open(connection.sealed_secret, connection.id)
    try:
        event = event_in(read(), connection, secret, rt.clock.now())
    except (Unauthenticated, Invalid, TooLarge) as refusal:
        _list_refusal(rt, connection, refusal)
        raise
    return Started(runs=receive(rt, guild.id, event, redeliverable=True)) if event else None


def _list_refusal(rt: Runtime, connection: Connection, refusal: Refusal) -> None:
    """One of each sort a minute, since anyone who knows the address can cause them."""
    now = rt.clock.now()
    minute = now.replace(second=0, microsecond=0)
    arrival = Arrival(
        guild_id=connection.guild_id,
        id=timed_id("evt", connection.guild_id, minute, connection.id, refusal.code),
        received_at=now,
        connection=connection.name,
        reason=Why.BAD_SIGNATURE if isinstance(refusal, Unauthenticated) else Why.BAD_REQUEST,
        detail=storable(refusal.detail)[:300],
        expires_at=now + rt.settings.retention,
    )
    if not rt.store.at(Arrival, arrival.key):
        tx = Transaction()
        tx.put(arrival)
        rt.commit(tx)
