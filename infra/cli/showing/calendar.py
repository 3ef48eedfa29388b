"""A calendar, as an agenda with one line for each routine on each day."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import date, tzinfo
from zoneinfo import ZoneInfo

from rich.text import Text

from infra.cli import display
from infra.cli.client import Json
from infra.cli.display import Cell, Column, state
from infra.cli.text import say, tell
from infra.cli.times import clock, in_full
from shared.rules.english import counted
from shared.rules.waiting import told_as

_MOST_APART = 3
"""A routine with more occurrences on a day than this has them on one line."""


def show_calendar(calendar: Json) -> None:
    zone = ZoneInfo(calendar["timezone"])
    routines = {each["id"]: each for each in calendar["schedules"]}
    by_day = defaultdict(list)
    for occurrence in calendar["occurrences"]:
        by_day[occurrence["day"]].append(occurrence)
    rows: list[list[Cell]] = []
    for counts in calendar["days"]:
        lines = list(_lines(by_day[counts["day"]], routines, zone))
        listed = Counter(each["outcome"] for each in by_day[counts["day"]])
        if more := Counter({k: n for k, n in counts.items() if k != "day"}) - listed:
            lines.append(["", display.dim("Not listed"), "", _tally(more), ""])
        day = date.fromisoformat(counts["day"])
        for index, cells in enumerate(lines):
            rows.append(["" if index else display.bold(f"{day:%a} {day.day} {day:%b}"), *cells])
    if rows:
        columns = [
            Column("Day"),
            Column("Time"),
            Column("Routine", least=16),
            Column("Agent", least=10, spare=2),
            Column("Outcome", least=12),
            Column("Why", least=20, spare=1),
        ]
        display.table(columns, rows)
        tell(f"\nTimes are in {zone}.")
    else:
        after = in_full(calendar["next_run_at"], zone)
        say("Nothing falls in this period." + f" The next run is on {after}." * bool(after))
    if calendar["truncated"]:
        tell("Some routines fire too often to list. Ask for fewer days to see them all.")
    if flagged := calendar["never_runs"]:
        tell(f"{counted(len(flagged), 'routine')} will never run. See `routines fix`.")


def _lines(day: list[Json], routines: dict[str, Json], zone: tzinfo) -> Iterator[list[Cell]]:
    often = Counter(each["schedule_id"] for each in day)
    groups = defaultdict(list)
    for index, each in enumerate(day):
        together = often[each["schedule_id"]] > _MOST_APART
        groups[each["schedule_id"] if together else index].append(each)
    for group in groups.values():
        first, last, routine = group[0], group[-1], routines[group[0]["schedule_id"]]
        until = last["until"] or (last["at"] if len(group) > 1 else None)
        told = [told_as(each["outcome"], each["run_status"]) for each in group]
        yield [
            clock(first["at"], zone) + (f"-{clock(until, zone)}" if until else ""),
            routine["title"],
            routine["agent"]["name"] if routine["agent"] else routine["source"],
            _tally(Counter(told)) if len(group) > 1 else state(told[0]),
            ", ".join(dict.fromkeys(each["reason"] for each in group if each["reason"])),
        ]


def _tally(outcomes: Counter[str]) -> Text:
    return Text(", ").join(Text(f"{count:,} ") + state(word) for word, count in outcomes.items())
