"""An event, and whether a trigger wants it."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, JsonValue

from shared.rules.model import Model, Name, json_within
from shared.rules.runs import Status
from shared.rules.timings.event import EventTiming

MOST_QUEUED = 100
"""Runs of one trigger that wait for its agent."""
MOST_DEPTH = 5
"""Runs in a row that were each started by the outcome of the one before."""
RUN_OUTCOMES = {status: f"run.{status}" for status in Status if status.finished}

Payload = Annotated[JsonValue, AfterValidator(json_within(256 * 1024))]
EventId = Annotated[
    Name, BeforeValidator(lambda given: str(given) if type(given) is int else given)
]


class Sample(Model):
    """All of an event that a trigger looks at."""

    type: Name
    connection: Name | None = None
    payload: Payload = None


class Event(Sample):
    id: EventId


class Why(StrEnum):
    """Why an event started no run."""

    NO_TRIGGER = "no-trigger"
    CONNECTION = "connection"
    FILTER = "filter"
    PAUSED = "paused"
    GUILD_OFF = "guild-off"
    AGENT_ARCHIVED = "agent-archived"
    ENDED = "ended"
    QUEUE_FULL = "queue-full"
    TOO_DEEP = "too-deep"
    BAD_SIGNATURE = "bad-signature"
    BAD_REQUEST = "bad-request"


@dataclass(frozen=True)
class Mismatch:
    """The first place where a payload does not have what a filter asks for."""

    key: str
    expected: JsonValue
    found: JsonValue = None
    missing: bool = False


def names_type(trigger: EventTiming, event_type: str) -> bool:
    """A trigger's type that ends in `.*` stands for every type that begins that way."""
    if trigger.type.endswith(".*"):
        return event_type.startswith(trigger.type[:-1])
    return trigger.type == event_type


def hears_connection(trigger: EventTiming, event: Sample) -> bool:
    """A trigger that names none hears them all, but no sender can pass for a run's outcome."""
    if trigger.connection and event.connection:
        return trigger.connection.casefold() == event.connection.casefold()
    if event.connection:
        return event.type not in RUN_OUTCOMES.values()
    return trigger.connection is None


def follows_runs(trigger: EventTiming) -> bool:
    return not trigger.connection and any(names_type(trigger, t) for t in RUN_OUTCOMES.values())


def mismatch(expected: JsonValue, found: JsonValue, key: str = "") -> Mismatch | None:
    """An object may have more keys than are asked for, at any depth. A list may not be longer."""
    if isinstance(expected, dict) and (isinstance(found, dict) or not key):
        return _first_key_to_differ(expected, found if isinstance(found, dict) else {}, key)
    if isinstance(expected, list) and isinstance(found, list) and len(expected) == len(found):
        pairs = enumerate(zip(expected, found, strict=True))
        return next(filter(None, (mismatch(*pair, f"{key}[{n}]") for n, pair in pairs)), None)
    # To Python, True is 1.
    same = expected == found and isinstance(expected, bool) == isinstance(found, bool)
    return None if same else Mismatch(key, expected, found)


def _first_key_to_differ(
    expected: dict[str, JsonValue], found: dict[str, JsonValue], under: str
) -> Mismatch | None:
    for name, wanted in expected.items():
        key = f"{under}.{name}" if under else name
        if name not in found:
            return Mismatch(key, wanted, missing=True)
        if differs := mismatch(wanted, found[name], key or "."):
            return differs
    return None
