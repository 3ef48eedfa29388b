"""The evidence that a heartbeat and a routine are doing one job."""

import re
import unicodedata
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from shared.rules.timetable import Timetable

LEAST_COINCIDENCES = 2
LEAST_LIKENESS = 0.35

_MINUTE = timedelta(minutes=1)
_WEEK = timedelta(days=7)
_WHOLE_WEEK = (1 << _WEEK // _MINUTE) - 1

_COMMON = """
    about after again all also and any anything are been before being both but can could daily did
    does doing done each else ever every everything for from get had has have her here him his how
    into its just let may more most must new nor not nothing now off once one only other our out
    over own per please shall she should since some something such than that the their them then
    there these they this those through too under until very was were what when where whether which
    while who whom why will with would yet you your
"""
_INSIGNIFICANT = frozenset(_COMMON.split())
_WORD = re.compile(r"[^\W\d_]{3,}")
_PARAGRAPH_END = re.compile(r"\n\s*\n")
_SENTENCE_END = re.compile(r"[.!?;]\s|\n")


class Likeness(NamedTuple):
    score: float
    terms: tuple[str, ...]
    """Those that the two have in common."""


def minutes_ahead(table: Timetable, most: int | None, now: datetime) -> int:
    """A bit for each minute of the next 7 days, set if one of the first `most` slots is in it.

    The present minute is left out. An overview compares hundreds of these, which is why bits.
    """
    start = now.replace(second=0, microsecond=0) + _MINUTE
    if most is not None:
        return _minutes(table, start, start + _WEEK, most)
    midnight = start.replace(hour=0, minute=0)
    days = _minutes(table, midnight, midnight + _WEEK + timedelta(days=1), None)
    return days >> (start - midnight) // _MINUTE & _WHOLE_WEEK


@lru_cache(maxsize=2048)
def _minutes(table: Timetable, start: datetime, end: datetime, most: int | None) -> int:
    bits = bytearray((end - start) // _MINUTE // 8)
    for slot in islice(table.slots_between(max(start, table.resumes_at or start), end), most):
        byte, bit = divmod((slot - start) // _MINUTE, 8)
        bits[byte] |= 1 << bit
    return int.from_bytes(bits, "little")


@lru_cache(maxsize=2048)
def likeness(instruction: str, duties: str) -> Likeness:
    """The share of their terms that both have, for the passage of `duties` most like it.

    An agent's prompt lists many duties, and as a whole would be like no one instruction.
    """
    asked = _terms(instruction)
    best = Likeness(0, ())
    for passage in _passages(duties):
        if (score := len(asked & passage) / len(asked | passage)) > best.score:
            best = Likeness(score, tuple(sorted(asked & passage)))
    return best


@lru_cache(maxsize=256)
def _passages(text: str) -> tuple[frozenset[str], ...]:
    passages = [text, *_PARAGRAPH_END.split(text), *_SENTENCE_END.split(text)]
    return tuple(filter(None, dict.fromkeys(map(_terms, passages))))


def _terms(text: str) -> frozenset[str]:
    letters = unicodedata.normalize("NFKD", text.casefold())
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return frozenset(_singular(w) for w in _WORD.findall(plain) if w not in _INSIGNIFICANT)


def _singular(word: str) -> str:
    if word.endswith(("sses", "xes", "ches", "shes")):
        return word[:-2]
    if word.endswith("ies"):
        return f"{word[:-3]}y"
    return word if word.endswith(("ss", "us", "is")) else word.removesuffix("s")
