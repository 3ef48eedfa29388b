"""The zone that a phrase names."""

import re

from shared.rules.timings.when_said import Unclear
from shared.rules.zones import find_zone, zones_of_place

_AMERICAN = {
    "eastern": "America/New_York",
    "central": "America/Chicago",
    "mountain": "America/Denver",
    "pacific": "America/Los_Angeles",
}
_BY_INITIAL = {f"{word[0]}t": name for word, name in _AMERICAN.items()}
_COUNTRIES = {"uk": "Europe/London", "india": "Asia/Kolkata"}


def split_zone(text: str) -> tuple[str, str | None]:
    """The phrase without its zone, and the zone. A place is read only at the end."""
    words = re.sub(r"[()]|\.$", " ", text).split()
    by_place = bool(words) and words[-1].lower() in ("time", "timezone")
    for size in range(min(3, len(words) - by_place - 1), 0, -1):
        start = len(words) - by_place - size
        rest, name = _before(words, start), " ".join(words[start : start + size]).lower()
        if short := re.fullmatch(r"([ecmp])[sd]t", name):
            # tzdata's EST and MST never go to summer time, which is seldom what is meant.
            meant = _BY_INITIAL[f"{short[1]}t"]
            raise Unclear(f"{name.upper()} names no one zone.", f"{rest} {meant}")
        if found := _named(name, by_place or words[start - 1].lower() == "in"):
            return rest, found
    for start, word in enumerate(words):
        name = word.rstrip(",")
        if ("/" in name or name.upper() in ("UTC", "GMT")) and (found := find_zone(name)):
            return " ".join([_before(words, start), *words[start + 1 :]]).strip(), found
    return text, None


def _before(words: list[str], start: int) -> str:
    return re.sub(r"(?i),? in$|,$", "", " ".join(words[:start]))


def _named(name: str, as_a_place: bool) -> str | None:
    if found := _AMERICAN.get(name) or _BY_INITIAL.get(name) or find_zone(name):
        return found
    places = zones_of_place(name) if as_a_place else []
    return places[0] if len(places) == 1 else _COUNTRIES.get(name) if as_a_place else None
