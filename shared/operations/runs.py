"""Reading runs, and an agent's report on one."""

from collections.abc import Iterator
from typing import Literal

from pydantic import JsonValue

from shared.engine.replies import read_report
from shared.engine.scenes import load_scene
from shared.operations.access import (
    own_guild,
    require_backing,
    visible_agent,
    visible_guild,
    visible_run,
)
from shared.operations.callers import Caller
from shared.rules.errors import Conflict, Forbidden
from shared.rules.ids import guild_of
from shared.rules.model import Dollars, Model
from shared.rules.runs import Status
from shared.runtime import Runtime, races
from shared.store.records.runs import Run, RunList
from shared.store.table import Range
from shared.store.transaction import Transaction
from shared.views.pages import MOST_PAGE_BYTES, PAGE, Page
from shared.views.runs import RunView, run_view, run_views

_MOST_EXAMINED = 1000
"""For one page with a filter. The page may then be short, and its cursor goes on from there."""
_VIEWED_TOGETHER = 50


class Report(Model):
    status: Literal["succeeded", "failed", "waiting_for_approval"]
    output: JsonValue = None
    error: JsonValue = None
    usage: dict[str, JsonValue] | None = None
    cost_usd: Dollars | None = None
    memory: JsonValue = None
    approval: dict[str, JsonValue] | None = None
    """With `waiting_for_approval`: the `tool` that it wants to call, and the `arguments`."""


def get_run(caller: Caller, run_id: str) -> RunView:
    return run_view(caller.rt.store, visible_run(caller, run_id))


def list_runs(
    caller: Caller,
    guild_id: str,
    *,
    agent_id: str | None = None,
    schedule_id: str | None = None,
    status: Status | None = None,
    cursor: str | None = None,
    limit: int = PAGE,
) -> Page[RunView]:
    """Newest first. An agent's token sees that agent's."""
    if caller.agent_id:
        own_guild(caller, guild_id)
        agent_id = visible_agent(caller, agent_id or caller.agent_id)[1].id
    else:
        visible_guild(caller, guild_id)
    runs: list[Run] = []
    last = None
    newest = runs_before(caller.rt, guild_id, agent_id, schedule_id, cursor, limit + 1)
    for examined, run in enumerate(newest):
        if len(runs) == limit or examined == _MOST_EXAMINED:
            break
        last = run.id
        if agent_id in (None, run.agent_id) and status in (None, run.status):
            runs.append(run)
    else:
        last = None
    return _page_of(caller.rt, runs, last)


def runs_before(
    rt: Runtime,
    guild_id: str,
    agent_id: str | None = None,
    schedule_id: str | None = None,
    before: str | None = None,
    batch: int = PAGE,
) -> Iterator[Run]:
    """A routine's runs, or else an agent's, or else the guild's: newest first, below an id."""
    name = schedule_id or agent_id or guild_id
    index = RunList.ROUTINE if schedule_id else RunList.AGENT if agent_id else RunList.GUILD
    bound = Run.key_of(guild_id, before).pk if before else None
    while guild_of(name) == guild_id:
        keys = rt.store.table.listed(index, Range(name, before=bound, descending=True, limit=batch))
        loaded, now = rt.store.load(keys), rt.clock.now()
        yield from (run for key in keys if (run := loaded.at(Run, key)) and not run.expired(now))
        if len(keys) < batch:
            return
        bound, batch = keys[-1].pk, max(batch, PAGE)


def report_result(caller: Caller, run_id: str, report: Report) -> RunView:
    """It may come before the agent's 202 does. Sending the same status again changes nothing."""
    rt = caller.rt
    for _ in races():
        run, tx = visible_run(caller, run_id), Transaction()
        if caller.role != "agent":
            raise Forbidden("Report with the callback token that came in the run's wake-up.")
        require_backing(caller)
        if run.status.value == report.status:
            break
        if not run.attempt or run.status not in (Status.RUNNING, Status.STARTING):
            state = f"{run.status} ({run.reason})" if run.reason else run.status
            raise Conflict(f"This run is {state}, so it takes no result.", code="not-running")
        outcome = read_report(report.model_dump(mode="json"))
        run = outcome.apply(tx, load_scene(rt, run), run, rt.clock.now())
        if rt.commit(tx):
            break
    return run_view(rt.store, run)


def _page_of(rt: Runtime, runs: list[Run], cursor: str | None) -> Page[RunView]:
    items: list[RunView] = []
    size = 0
    for start in range(0, len(runs), _VIEWED_TOGETHER):
        for view in run_views(rt.store, runs[start : start + _VIEWED_TOGETHER]):
            if (size := size + len(view.model_dump_json().encode())) > MOST_PAGE_BYTES:
                return Page[RunView](items=items, next_cursor=items[-1].id)
            items.append(view)
    return Page[RunView](items=items, next_cursor=cursor)
