"""Runs, as a list and one at a time."""

import json
from datetime import tzinfo

from infra.cli import display
from infra.cli.client import Json
from infra.cli.display import Column, dim, state
from infra.cli.session import Session
from infra.cli.text import one_line
from infra.cli.times import in_full, moment, span, took

_LATE_MS = 5000


def show_list(session: Session, runs: list[Json]) -> None:
    columns = [
        Column(f"Due ({session.zone})"),
        Column("Routine", least=16),
        Column("Agent", least=10, spare=4),
        Column("Status"),
        Column("Took", spare=3),
        Column("Cost", spare=5),
        Column("Result", least=14, spare=1, cut=True),
        Column("Id", spare=2),
    ]
    display.table(
        columns,
        (
            [
                moment(run["scheduled_for"], session.zone, seconds=True),
                _title(run),
                session.agent_name(run["agent_id"]),
                state(run["status"]),
                took(run),
                _cost(run),
                _result(run, 100),
                dim(run["id"]),
            ]
            for run in runs
        ),
    )


def show_line(run: Json, zone: tzinfo) -> None:
    due = moment(run["scheduled_for"], zone, seconds=True)
    display.line(
        due, _title(run), state(run["status"]), took(run), _result(run, 60), dim(run["id"])
    )


def show_one(session: Session, run: Json) -> None:
    late, usage = run["late_ms"] or 0, run["usage"] or {}
    display.line(display.bold(_title(run)), dim(run["id"]))
    display.facts(
        {
            "Agent": session.agent_name(run["agent_id"]),
            "Status": state(run["status"]),
            "Reason": why_not(run),
            "Started by": run["trigger"],
            "Due": in_full(run["scheduled_for"], session.zone),
            "Late by": span(late / 1000) if late > _LATE_MS else None,
            "Stands for": f"{run['missed']:,} slots" if run["missed"] > 1 else None,
            "Took": took(run),
            "Attempts": str(run["attempt"]) if run["attempt"] > 1 else None,
            "Model": run["model"],
            "Usage": ", ".join(f"{n:,} {k.replace('_', ' ')}" for k, n in usage.items() if n),
            "Cost": _cost(run),
            "Delivery": "\n".join(
                f"{each['channel']}: {each['status']}. {each['detail'] or ''}"
                for each in run["deliveries"]
            ),
        }
    )
    display.passage("Instruction", run["instruction"])
    display.passage("Output, cut short" if run["output_truncated"] else "Output", run["output"])


def show_question(run: Json, approval: Json) -> None:
    """In full, since it is what a person is about to allow."""
    arguments = approval["arguments"]
    display.line(display.bold(_title(run)), dim(run["id"]))
    display.facts(
        {
            "Asks": approval["summary"],
            "Tool": approval["tool"],
            "With": None if arguments is None else json.dumps(arguments, ensure_ascii=False),
        }
    )


def why_not(run: Json) -> str:
    return ": ".join(filter(None, [run["reason"], run["detail"]]))


def _title(run: Json) -> str:
    return str(run["description"] or f"({run['trigger']})") + " (sample)" * bool(run["sample"])


def _result(run: Json, most: int) -> str:
    return one_line(why_not(run) or run["output"], most)


def _cost(run: Json) -> str:
    cost = run["cost_usd"]
    return "" if cost is None else f"${cost:,.{4 if 0 < cost < 1 else 2}f}"
