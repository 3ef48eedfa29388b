"""Who goes first, when a herd's invocations have one processor between them."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from enum import IntEnum
from itertools import count


class Stage(IntEnum):
    """The most pressing first."""

    START = 0
    PREPARE = 1
    RECORD = 2


class Turns:
    """In Lambda each invocation has a processor to itself, so none waits."""

    def take(self, stage: Stage, rank: int, patience: float) -> AbstractContextManager[None]:
        return nullcontext()


class OneAtATime(Turns):
    """By stage, then by rank. This only orders work: whoever runs out of patience goes ahead."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._tickets = count()
        self._waiting: set[tuple[Stage, int, int]] = set()
        self._working = 0

    @contextmanager
    def take(self, stage: Stage, rank: int, patience: float) -> Iterator[None]:
        with self._changed:
            self._waiting.add(ticket := (stage, rank, next(self._tickets)))
            self._changed.wait_for(
                lambda: not self._working and ticket == min(self._waiting), patience
            )
            self._waiting.remove(ticket)
            self._working += 1
        try:
            yield
        finally:
            with self._changed:
                self._working -= 1
                self._changed.notify_all()
