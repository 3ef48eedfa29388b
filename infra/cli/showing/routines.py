"""Routines, as a list and one at a time."""

import json
from collections import Counter
from collections.abc import Iterator
from datetime import tzinfo

from infra.cli import display
from infra.cli.client import Json
from infra.cli.display import Column, dim, state
from infra.cli.text import one_line, say, tell
from infra.cli.times import from_now, in_full, moment
from shared.rules.english import counted

_SETTINGS = (
    *("delivery", "post", "chat_name", "permissions", "lifecycle", "skill", "playbook"),
    *("subagent", "model", "time_limit", "when_missed", "quiet_backoff", "runs_left"),
    "expect_success_within",
)
_USUAL = (None, False, "auto", "default", "run")


def show_list(rows: list[Json], zone: tzinfo) -> None:
    columns = [
        Column("Name", least=18),
        Column("Agent", least=10, spare=2),
        Column("When", least=26, spare=1),
        Column(f"Next ({zone})"),
        Column("Status"),
        Column("Last run", spare=3),
        Column("Id", spare=4),
    ]
    display.table(
        columns,
        (
            [
                row["title"],
                _whose(row),
                row["label"],
                moment(row["next_run_at"], zone),
                state(standing(row)),
                state(row["last_outcome"] and row["last_outcome"]["status"]),
                dim(row["id"]),
            ]
            for row in rows
        ),
    )
    counts = Counter(map(standing, rows))
    summary = ", ".join(f"{count:,} {word}" for word, count in counts.most_common())
    flagged = counts["never-runs"] or counts["needs-repair"]
    tell(f"\n{counted(len(rows), 'routine')}: {summary}." + " See `routines fix`." * bool(flagged))


def show_one(row: Json, zone: tzinfo) -> None:
    last, cause = row["last_outcome"], row["no_next_run"]
    later = ", ".join(moment(each, zone) for each in row["next"][1:])
    display.line(display.bold(row["title"]), dim(row["id"]))
    display.facts(
        {
            "About": row["description"] if row["name"] else None,
            "Agent" if row["agent"] else "Job of": _whose(row),
            "When": row["label"],
            "Status": state(standing(row)),
            "Problem": row["health"]["detail"],
            "Next": in_full(row["next_run_at"], zone)
            or (cause and cause["detail"] != row["health"]["detail"] and cause["detail"])
            or None,
            "Then": later,
            "Last run": last and state(last["status"]) + _ago(row["last_run_at"]),
            "Its id": dim(row["last_run_id"]),
            "Error": last and last["error"],
            "Recent": ", ".join(f"{n} {word}" for word, n in Counter(row["recent"]).items()),
            "Delivers to": ", ".join(row["deliver_to"]),
            "Monthly cost": (cost := row["expected_monthly_cost_usd"]) and f"about ${cost:,.2f}",
            "Settings": ", ".join(_settings(row)),
            "Warning": "\n".join(row["warnings"] + [each["detail"] for each in row["overlaps"]]),
        }
    )
    display.passage("Instruction", row["instruction"])


def show_saved(verb: str, routine: Json, zone: tzinfo) -> None:
    say(f'{verb} "{routine["name"] or routine["description"]}": {routine["label"]}.')
    if routine["next_run_at"]:
        say(f"Next run: {in_full(routine['next_run_at'], zone)}.")
    elif routine["paused"]:
        say("It is paused.")
    for warning in filter(None, [routine["health"]["detail"], *routine["warnings"]]):
        tell(f"Warning: {warning}")


def show_repairs(preview: Json, titles: dict[str, str], zone: tzinfo) -> None:
    for repair in preview["repairs"]:
        coming = ", ".join(moment(each, zone) for each in repair["after"]["next"])
        display.line(display.bold(repair["description"]))
        display.facts(
            {
                "  Now": repair["before"]["label"],
                "  Becomes": repair["after"]["label"],
                "  Next": coming and f"{coming} ({zone})",
            }
        )
    for skip in preview["skipped"]:
        display.line(display.bold(titles.get(skip["schedule_id"], skip["schedule_id"])))
        display.facts({"  Left": skip["detail"]})


def standing(row: Json) -> str:
    """The one word that matters most."""
    if row["health"]["status"] != "ok":
        return str(row["health"]["status"])
    return "over-budget" if row["over_budget"] and row["status"] == "active" else row["status"]


def _whose(row: Json) -> str:
    return str(row["agent"]["name"] if row["agent"] else row["source"])


def _ago(instant: str | None) -> str:
    return f", {from_now(instant)}" if instant else ""


def _settings(row: Json) -> Iterator[str]:
    for name in _SETTINGS:
        if not any(row[name] is usual or (usual and row[name] == usual) for usual in _USUAL):
            value = row[name] if isinstance(row[name], str) else json.dumps(row[name])
            yield f"{name}={one_line(value, 200)}"
    for unit, limit in (row["budget"] or {}).items():
        if limit is not None:
            yield f"budget.{unit}={limit:.12g}"
