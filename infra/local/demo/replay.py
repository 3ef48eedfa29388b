"""The engine, run over weeks that have already passed, with made-up answers from the agents.

Runs, counts, notices and the log all come from the code that makes real ones, so they agree.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from importlib import import_module
from random import Random

from shared.clock import Clock
from shared.engine.claims import prepare_claims
from shared.engine.leases import Wake, start_if_unstarted, write_if_lease_held
from shared.engine.outcomes import Outcome
from shared.engine.watch import instant_of
from shared.runtime import Runtime
from shared.store.records.chores import Shift
from shared.store.records.routines import Routine
from shared.store.records.runs import Run
from shared.store.rehearsal import Rehearsal
from shared.store.store import Store
from shared.store.table import ANY, MOST_ACTIONS, Action, Due, Item, Key, Table

_COLD_STARTS = 0.03


class _Draft(Rehearsal):
    """Knows what it has written, and what of that is due."""

    def __init__(self, real: Table) -> None:
        super().__init__(real)
        self.items: dict[Key, Item] = {}
        self._dues: dict[Key, int] = {}

    def commit_each(self, commits: Sequence[Sequence[Action]]) -> list[bool]:
        made = super().commit_each(commits)
        for actions, won in zip(commits, made, strict=True):
            for action in actions if won else ():
                self._note(action)
        return made

    def due(self, until: int, limit: int) -> list[Due]:
        return sorted(Due(at, key) for key, at in self._dues.items() if at <= until)[:limit]

    def _note(self, action: Action) -> None:
        if action.item or action.delete:
            self.items.pop(action.key, None)
            self._dues.pop(action.key, None)
        if action.item:
            self.items[action.key] = action.item
            if action.item.due:
                self._dues[action.key] = action.item.due


class _PastClock(Clock):
    def __init__(self, start: datetime) -> None:
        super().__init__()
        self.moment = start

    def now(self) -> datetime:
        return self.moment


class Replay:
    """Nothing reaches the real table until `keep`."""

    answer: Callable[[Wake], Outcome]

    def __init__(self, real: Runtime, length: timedelta) -> None:
        self.end = real.clock.now()
        self.rng = Random(7)
        self._real = real.store.table
        self._draft = _Draft(self._real)
        self._clock = _PastClock(self.end - length)
        store = Store(self._draft, self._clock.now)
        self.rt = replace(
            real, store=store, clock=self._clock, invoke_fire=lambda _: None, rng=self.rng
        )

    def wait(self, seconds: float) -> None:
        self._go_to(self._clock.moment + timedelta(seconds=seconds))

    def run_until(self, moment: datetime) -> None:
        while dues := self._draft.due(int(moment.timestamp() * 1000), 1):
            self._go_to(instant_of(dues[0]))
            cold = self.rng.random() < _COLD_STARTS
            self.wait(self.rng.uniform(0.5, 1.4) if cold else self.rng.uniform(0.02, 0.16))
            for wake in start_if_unstarted(self.rt, self._perform(dues[0].key)):
                write_if_lease_held(self.rt, [(wake, self.answer(wake))])
        self._go_to(moment)

    def keep(self) -> None:
        """Less the ticker's own record, which would say that someone is watching the clock."""
        actions = [
            Action(key, ANY, _marked(item))
            for key, item in self._draft.items.items()
            if key.kind != Shift.kind
        ]
        starts = range(0, len(actions), MOST_ACTIONS)
        self._real.commit_each([actions[start : start + MOST_ACTIONS] for start in starts])

    def _go_to(self, moment: datetime) -> None:
        self._clock.moment = min(max(self._clock.moment, moment), self.end)

    def _perform(self, key: Key) -> list[Run]:
        if key.kind != Routine.kind:
            run = import_module(f"functions.fire.duties.{key.kind}").perform(self.rt, key)
            return [run] if run else []
        claims, _ = prepare_claims(self.rt, [key], now=self._clock.moment)
        self.rt.commit_each([claim.tx for claim in claims])
        return [claim.starts for claim in claims if claim.starts]


def _marked(item: Item) -> Item:
    if item.key.sk != Run.kind:
        return item
    return Run.from_item(item).but(sample=True).to_item(item.version)
