"""Ids. Each holds its guild's, so any id leads to its item and shows whose it is."""

import hashlib
import re
import secrets
from datetime import UTC, datetime, timedelta
from functools import lru_cache

_PART = 10
_DIGITS = "0123456789abcdefghijklmnopqrstuv"
_PAIRS = [high + low for high in _DIGITS for low in _DIGITS]
_EPOCH, _MILLISECOND = datetime.fromtimestamp(0, UTC), timedelta(milliseconds=1)
_ID = re.compile(r"[a-z]{3}_([0-9a-v]{10})[0-9a-v]{0,20}")


def new_guild_id() -> str:
    return f"gld_{_random()}"


def new_id(prefix: str, guild_id: str) -> str:
    return f"{prefix}_{guild_id[4:]}{_random()}"


def derived_id(prefix: str, guild_id: str, *parts: str) -> str:
    """The same id for the same parts, so that making a thing twice makes it once."""
    return f"{prefix}_{guild_id[4:]}{_hashed(parts)}"


def timed_id(prefix: str, guild_id: str, at: datetime, *parts: str) -> str:
    """An id that sorts by `at`. With `parts` it is derived from them, otherwise random."""
    return first_id_at(prefix, guild_id, at) + (_hashed(parts) if parts else _random())


def first_id_at(prefix: str, guild_id: str, at: datetime) -> str:
    """Sorts before every timed id from `at` on, and after every earlier one."""
    milliseconds = max(0, round(at.timestamp() * 1000))
    return f"{prefix}_{guild_id[4:]}{_letters((milliseconds << 6).to_bytes(7))}"


def slot_run_id(schedule_id: str, slot: datetime) -> str:
    return first_id_at("run", guild_of(schedule_id), slot) + slot_run_ending(schedule_id)


@lru_cache(maxsize=2048)
def slot_run_ending(schedule_id: str) -> str:
    """The `ending_of` every run of one of the routine's slots."""
    return _hashed((schedule_id,))


def ending_of(any_timed_id: str) -> str:
    return any_timed_id[-_PART:]


def instant_in(any_timed_id: str) -> datetime:
    milliseconds = int(without_guild(any_timed_id)[:_PART], 32)
    return _EPOCH + _MILLISECOND * milliseconds


def without_guild(any_id: str) -> str:
    """The end of an id, which is all that tells it from others of its kind in its guild."""
    return any_id[4 + _PART :]


def with_guild(prefix: str, guild_id: str, end: str) -> str:
    return f"{prefix}_{guild_id[4:]}{end}"


def guild_of(any_id: str) -> str:
    """The guild that an id belongs to. For a malformed id, one that does not exist."""
    match = _ID.fullmatch(any_id)
    return f"gld_{match[1]}" if match else "gld_"


def _letters(data: bytes) -> str:
    """The first 50 of 56 bits in base32hex. A calendar makes thousands, and `base64` is slow."""
    number = int.from_bytes(data)
    return "".join([_PAIRS[number >> shift & 1023] for shift in (46, 36, 26, 16, 6)])


def _random() -> str:
    return _letters(secrets.token_bytes(7))


def _hashed(parts: tuple[str, ...]) -> str:
    return _letters(hashlib.sha256("\0".join(parts).encode()).digest()[:7])
