"""More changes than one transaction takes: trying them all first, and then making them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

from shared.engine.edits import Edit
from shared.operations.callers import Caller
from shared.operations.editing import change
from shared.store.rehearsal import Rehearsal
from shared.store.store import Store
from shared.store.table import MOST_COMMIT_BYTES, size_of

In = TypeVar("In")
Out = TypeVar("Out")
Staging = Callable[[Edit, Sequence[In]], Callable[[In], Out]]

ACTIONS_AN_ITEM = 14
_BYTES_AN_ITEM = 1024 * 1024
_ITEMS_AN_EDIT = 25


def rehearsing(caller: Caller) -> tuple[Caller, Rehearsal]:
    """The same caller, for whom every operation works as usual and nothing is kept or started."""
    rt = caller.rt
    table = Rehearsal(rt.store.table)
    unseen = replace(rt, store=Store(table, rt.clock.now), invoke_fire=lambda _: None)
    return replace(caller, rt=unseen, repeatable=None), table


def change_each(
    caller: Caller, guild_id: str, items: Sequence[In], begin: Staging[In, Out]
) -> list[Out]:
    """Stage the items in order, as many to a transaction as fit. Each is made whole or not at all.

    For each transaction, `begin` reads what the next few items depend on, and returns the
    function that stages one, in up to `ACTIONS_AN_ITEM` actions. After a lost race both are called
    again. A refusal or a crash leaves the earlier transactions made.
    """
    results: list[Out] = []
    while some := items[len(results) : len(results) + _ITEMS_AN_EDIT]:
        results += change(caller, guild_id, partial(_stage_what_fits, begin, some))
    return results


def _stage_what_fits(begin: Staging[In, Out], items: Sequence[In], edit: Edit) -> list[Out]:
    stage, results = begin(edit, items), []
    for item in items:
        results.append(stage(item))
        size = sum(size_of(action.item) for action in edit.tx.actions.values() if action.item)
        if edit.tx.room < ACTIONS_AN_ITEM or size > MOST_COMMIT_BYTES - _BYTES_AN_ITEM:
            break
    return results
