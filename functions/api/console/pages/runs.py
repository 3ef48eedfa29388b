"""Runs: as a list, by state and as charts, and the receipt of one."""

from contextlib import suppress
from datetime import timedelta

from functions.api.console import times
from functions.api.console.catalogue import t
from functions.api.console.charts import Chart, Series, chart
from functions.api.console.forms import Form
from functions.api.console.responses import done, render
from functions.api.console.routing import Routes
from functions.api.console.showing import agent_names, confirmation
from functions.api.console.visits import Visit
from functions.api.replies import Reply
from shared.operations.access import visible_routine, visible_run
from shared.operations.approvals import get_approval
from shared.operations.boards import get_board
from shared.operations.lifecycles import get_steps
from shared.operations.manual import cancel_run
from shared.operations.runs import get_run, list_runs
from shared.operations.totals import totals
from shared.operations.transcripts import Resume, get_transcript, resume_run
from shared.rules.budgets import dollars
from shared.rules.errors import NotFound
from shared.rules.runs import Status
from shared.views.totals import Totals

routes = Routes()
_PERIODS = ("7", "30", "90")
_SAID_A_PAGE = 100
_MINUTE_MS = 60_000
_HOUR_MS = 60 * _MINUTE_MS


@routes.get()
def show(visit: Visit) -> Reply:
    view = visit.query["view"] if visit.query["view"] in _VIEWS else "list"
    agent_id, schedule_id = visit.query.text("agent_id"), visit.query.text("schedule_id")
    schedule_id = None if view == "board" else schedule_id
    return render(
        visit,
        f"runs/{view}.html",
        200,
        view=view,
        names=agent_names(visit),
        about={"agent_id": agent_id, "schedule_id": schedule_id},
        routine=_title_of(visit, schedule_id),
        **_VIEWS[view](visit, agent_id, schedule_id),
    )


@routes.get("/<run_id>")
def receipt(visit: Visit, run_id: str) -> Reply:
    caller, approval = visit.caller, None
    run = get_run(caller, run_id)
    with suppress(NotFound):
        approval = get_approval(caller, run_id)
    return render(
        visit,
        "runs/receipt.html",
        run=run,
        approval=approval,
        transcript=get_transcript(caller, run_id, visit.query.text("cursor"), _SAID_A_PAGE),
        steps=get_steps(caller, run_id),
        names=agent_names(visit),
        routine=_title_of(visit, run.schedule_id),
        cannot=visit.cannot(visible_run(caller, run_id).agent_id),
    )


@routes.get("/<run_id>/cancel")
def ask_to_cancel(visit: Visit, run_id: str) -> Reply:
    return confirmation(visit, "runs.cancel")


@routes.post("/<run_id>/cancel")
def cancel(visit: Visit, run_id: str) -> Reply:
    cancel_run(visit.caller, run_id)
    return done(visit, t("runs.cancel.done"))


@routes.get("/<run_id>/resume")
def ask_to_resume(visit: Visit, run_id: str) -> Reply:
    return render(visit, "runs/resume.html", form=Form())


@routes.post("/<run_id>/resume")
def resume(visit: Visit, run_id: str) -> Reply:
    with visit.form.trying():
        run = resume_run(visit.once, run_id, Resume.parse({"message": visit.form["message"]}))
        return done(visit, t("runs.resume.done"), visit.url("runs", run.id))
    return render(visit, "runs/resume.html", form=visit.form)


def _list(visit: Visit, agent_id: str | None, schedule_id: str | None) -> dict[str, object]:
    status = next((each for each in Status if each == visit.query["status"]), None)
    page = list_runs(
        visit.caller,
        visit.guild_id,
        agent_id=agent_id,
        schedule_id=schedule_id,
        status=status,
        cursor=visit.query.text("cursor"),
    )
    return {"page": page, "state": status}


def _board(visit: Visit, agent_id: str | None, _: str | None) -> dict[str, object]:
    return {"board": get_board(visit.caller, visit.guild_id, agent_id)}


def _charts(visit: Visit, agent_id: str | None, schedule_id: str | None) -> dict[str, object]:
    days = visit.query["days"] if visit.query["days"] in _PERIODS else "30"
    today = times.local(visit.now, visit.guild.timezone or "UTC").date()
    period = str(today - timedelta(days=int(days) - 1)), str(today)
    sums = totals(visit.caller, visit.guild_id, *period, agent_id=agent_id, schedule_id=schedule_id)
    return {"sums": sums, "charts": _drawn(sums), "days": days, "periods": _PERIODS}


_VIEWS = {"list": _list, "board": _board, "charts": _charts}


def _drawn(sums: Totals) -> dict[str, Chart]:
    def series(**looks: str) -> list[Series]:
        return [
            Series(t(f"runs.series.{name}"), look, [getattr(day, name) for day in sums.days])
            for name, look in looks.items()
        ]

    days = [each.day for each in sums.days]
    outcomes = series(failed="bad", succeeded="good", not_run="plain")
    lateness = series(worst_late_ms="info faded", mean_late_ms="info")
    worst = sums.total.worst_late_ms or 0
    unit = next((each for each in (_HOUR_MS, _MINUTE_MS) if worst >= 2 * each), 10)
    return {
        "outcomes": chart(days, outcomes, "{:,.0f}".format),
        "lateness": chart(days, lateness, times.milliseconds, stacked=False, unit=unit),
        "spend": chart(days, series(cost_usd="info"), dollars, unit=0.01),
    }


def _title_of(visit: Visit, schedule_id: str | None) -> str | None:
    """None once the routine has been deleted."""
    with suppress(NotFound):
        if schedule_id:
            return visible_routine(visit.caller, schedule_id)[2].definition.title
    return None
