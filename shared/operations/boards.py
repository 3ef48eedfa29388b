"""A guild's runs by state. A run that has not ended is found however old it is."""

from collections.abc import Iterable
from itertools import islice

from shared.engine.flights import runs_in_flight
from shared.operations.access import visible_guild
from shared.operations.callers import Caller
from shared.operations.listing import in_order
from shared.operations.runs import runs_before
from shared.rules.runs import Status
from shared.runtime import Runtime
from shared.store.records.approvals import Approval, OpenApproval
from shared.store.records.runs import Run
from shared.views.agents import ApprovalView
from shared.views.boards import Asked, Board, Column
from shared.views.pages import Page
from shared.views.runs import run_views

_A_COLUMN = 8
_LATEST = 300
APPROVALS_A_PAGE = 10
"""Each may hold 128 KB of arguments and a 256 KB event."""


def get_board(caller: Caller, guild_id: str, agent_id: str | None = None) -> Board:
    """A run with `show_on_board` off is left out, unless it needs approval."""
    visible_guild(caller, guild_id)
    rt = caller.rt
    flying = runs_in_flight(rt, guild_id, agent_id)
    latest = islice(runs_before(rt, guild_id, agent_id, batch=_LATEST), _LATEST)
    shown = [run for run in flying if run.show_on_board]
    ended = [run for run in latest if run.show_on_board and run.status.finished]
    asking = _waiting(rt, guild_id, rt.store.query(OpenApproval, guild_id))
    return Board(
        queued=_column(rt, (run for run in shown if run.status is Status.QUEUED)),
        running=_column(rt, (r for r in shown if r.status in (Status.STARTING, Status.RUNNING))),
        waiting_for_approval=_column(rt, (r for r in asking if agent_id in (None, r.agent_id))),
        failed=_column(rt, (run for run in ended if run.status is Status.FAILED)),
        finished=_column(rt, (run for run in ended if run.status is not Status.FAILED)),
    )


def list_approvals(caller: Caller, guild_id: str, cursor: str | None = None) -> Page[Asked]:
    """The oldest run first."""
    visible_guild(caller, guild_id)
    store = caller.rt.store
    marks, cursor = in_order(store, OpenApproval, guild_id, cursor, APPROVALS_A_PAGE)
    runs = _waiting(caller.rt, guild_id, marks)
    approvals = store.get_many(Approval, guild_id, (run.id for run in runs))
    items = [
        Asked(
            approval=ApprovalView.showing(
                asked, id=asked.approval_id, run_id=run.id, expires_at=run.due
            ),
            run=view,
        )
        for run, view in zip(runs, run_views(store, runs), strict=True)
        if (asked := approvals.get(run.id))
    ]
    return Page[Asked](items=items, next_cursor=cursor)


def _waiting(rt: Runtime, guild_id: str, marks: Iterable[OpenApproval]) -> list[Run]:
    runs = rt.store.get_many(Run, guild_id, (mark.id for mark in marks))
    return [run for _, run in sorted(runs.items()) if run.status is Status.WAITING_FOR_APPROVAL]


def _column(rt: Runtime, runs: Iterable[Run]) -> Column:
    first = list(islice(runs, _A_COLUMN + 1))
    return Column(runs=run_views(rt.store, first[:_A_COLUMN]), more=len(first) > _A_COLUMN)
