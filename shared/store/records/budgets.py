"""What a guild's total is made from, beside its agents' locks."""

from typing import ClassVar

from shared.store.record import Record
from shared.store.records.agents import Spend
from shared.store.records.chores import Chore


class Spent(Chore):
    """An agent's spend has moved, in a guild with a budget of its own."""

    kind: ClassVar = "spent"

    barred: bool = False
    """Whether the guild's budget turned a run away."""


class FormerSpend(Record):
    """What the agent with this id had spent on the day that it was deleted."""

    kind: ClassVar = "former_spend"

    spend: Spend
