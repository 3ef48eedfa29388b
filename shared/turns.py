"""Who goes first, when a herd's invocations have one processor between them."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from enum import IntEnum


class Stage(IntEnum):
    """The most pressing first."""

    START = 0
    PREPARE = 1
    RECORD = 2


class Turns:
    """In Lambda each invocation has a processor to itself, so none waits."""

    def take(
        self, stage: Stage, rank: int = 0, patience: float = math.inf
    ) -> AbstractContextManager[None]:
        return nullcontext()


@dataclass(eq=False)
class _Ticket:
    place: tuple[Stage, int]
    urgent_from: float
    granted: threading.Event = field(default_factory=threading.Event)


class OneAtATime(Turns):
    """By stage and then by rank, but whoever has run out of patience goes first.

    This only orders work, and guards nothing: a turn that lasts too long is passed on regardless.
    """

    def __init__(self, longest_turn: float = 5) -> None:
        self._longest_turn = longest_turn
        self._lock = threading.Lock()
        self._waiting: list[_Ticket] = []
        self._holder: _Ticket | None = None
        self._held_until = 0.0

    @contextmanager
    def take(self, stage: Stage, rank: int = 0, patience: float = math.inf) -> Iterator[None]:
        ticket = _Ticket((stage, rank), time.monotonic() + patience)
        with self._lock:
            self._waiting.append(ticket)
        while not ticket.granted.is_set():
            with self._lock:
                if time.monotonic() >= self._held_until:
                    self._pass_on()
            ticket.granted.wait(self._longest_turn)
        try:
            yield
        finally:
            with self._lock:
                if self._holder is ticket:
                    self._pass_on()

    def _pass_on(self) -> None:
        now = time.monotonic()
        self._holder = min(
            self._waiting, key=lambda each: (now < each.urgent_from, each.place), default=None
        )
        self._held_until = now + self._longest_turn if self._holder else 0
        if self._holder:
            self._waiting.remove(self._holder)
            self._holder.granted.set()
