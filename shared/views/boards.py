"""Runs by state, and those that wait for approval, as callers see them."""

from shared.rules.model import Model
from shared.views.agents import ApprovalView
from shared.views.runs import RunView


class Column(Model):
    runs: list[RunView]
    more: bool
    """Whether it has runs beyond these."""


class Board(Model):
    queued: Column
    """Oldest first, as are the next two."""
    running: Column
    waiting_for_approval: Column
    failed: Column
    """Among the latest runs, newest first, as is the next."""
    finished: Column
    """Succeeded, skipped or cancelled."""


class Asked(Model):
    approval: ApprovalView
    run: RunView
