"""Reading a guild's counts by day: one item for a past day, however many routines ran in it."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta
from itertools import groupby
from operator import attrgetter

from shared.rules.days import DAY
from shared.rules.errors import Unavailable
from shared.runtime import Runtime
from shared.store.records.guilds import Guild
from shared.store.records.routines import DayCount
from shared.store.records.tallies import DayBook, Tally
from shared.store.table import MOST_ITEM_BYTES, size_of
from shared.store.transaction import Transaction
from shared.telemetry import logger

_SETTLING = timedelta(minutes=10)
"""For a run that was ending just as its day's book opened, and so does not void the book."""
_fields = attrgetter(*Tally._fields)


def tallies_on(rt: Runtime, guild: Guild, days: Sequence[date]) -> dict[date, list[Tally]]:
    """For each of the days, which are in order.

    A run that ends later voids its day's book. The books are read before the counts and written
    on a condition, so none is kept that misses such a run.
    """
    now = rt.clock.now()
    settled = [day for day in days if _has_book(rt, guild, day, now)]
    stored = rt.store.get_many(DayBook, guild.id, map(str, settled))
    books = {
        day: stored.get(str(day)) or DayBook(guild_id=guild.id, id=str(day)) for day in settled
    }
    found = {day: book.tallies for day, book in books.items() if book.columns is not None}
    counted = _counted(rt, guild, [day for day in days if day not in found])
    _keep(rt, {day: books[day].holding(counted[day]) for day in counted if day in books})
    return found | counted


def _has_book(rt: Runtime, guild: Guild, day: date, now: datetime) -> bool:
    opens = DayBook.opens(day)
    return max(guild.created_at, now - rt.settings.history) < opens <= now - _SETTLING


def _counted(rt: Runtime, guild: Guild, days: Sequence[date]) -> dict[date, list[Tally]]:
    """One query for each unbroken series of days."""
    found: dict[date, list[Tally]] = {day: [] for day in days}
    for _, numbered in groupby(enumerate(days), lambda pair: pair[1].toordinal() - pair[0]):
        series = [day for _, day in numbered]
        after, before = str(series[0]), str(series[-1] + DAY)
        for count in rt.store.query(DayCount, guild.id, after=after, before=before):
            found[count.day].append(Tally._make(_fields(count)))
    return found


def _keep(rt: Runtime, books: dict[date, DayBook]) -> None:
    """A book that is too large, or cannot be written now, only makes the next reading slower."""
    transactions = []
    for day, book in books.items():
        tx = Transaction()
        tx.put(book.but(expires_at=DayBook.opens(day) + rt.settings.history))
        if (item := tx.actions[book.key].item) and size_of(item) <= MOST_ITEM_BYTES:
            transactions.append(tx)
    try:
        rt.commit_each(transactions)
    except Unavailable:
        logger.exception("day_books_not_kept")
