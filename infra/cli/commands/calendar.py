"""`routines calendar`, `why` and `next`."""

from datetime import UTC, date, datetime, timedelta
from itertools import islice
from typing import Annotated

from typer import Argument, Option, Typer

from infra.cli.options import AgentOption, GuildOption, JsonOption, RoutineArgument, ZoneOption
from infra.cli.text import print_json, say, tell
from shared.rules.errors import Invalid

app = Typer()
_NEAR = {"yesterday": -1, "today": 0, "tomorrow": 1}


@app.command()
def calendar(
    routine: Annotated[str | None, Argument(metavar="[ROUTINE]", help="Only this one.")] = None,
    start: Annotated[
        str, Option("--from", metavar="DAY", help="2027-03-01, yesterday, or -7 for a week ago.")
    ] = "today",
    end: Annotated[str | None, Option("--to", metavar="DAY", help="The last day shown.")] = None,
    days: Annotated[int, Option(min=1, max=366, metavar="N", help="In place of --to.")] = 7,
    agent: AgentOption = None,
    guild: GuildOption = None,
    as_json: JsonOption = False,
) -> None:
    """See what ran and what will run, day by day."""
    from infra.cli.session import Session
    from infra.cli.showing.calendar import show_calendar

    session = Session(guild, as_json)
    its_id = session.routine(routine, agent)["id"] if routine else None
    agent_id, today = session.agent_id(agent), datetime.now(session.zone).date()
    first = _day(start, today, "--from")
    period = {"from": first, "to": _day(end, today, "--to") if end else first + timedelta(days - 1)}
    found = session.client.get(
        f"{session.path}/calendar", schedule_id=its_id, agent_id=agent_id, **period
    )
    session.answer(found, lambda: show_calendar(found))


@app.command()
def why(
    routine: RoutineArgument,
    when: Annotated[
        list[str] | None,
        Argument(metavar="[WHEN]...", help="friday, or yesterday 9am. Today, if left out."),
    ] = None,
    agent: AgentOption = None,
    guild: GuildOption = None,
    as_json: JsonOption = False,
) -> None:
    """Ask why a routine did or did not run."""
    from infra.cli.session import Session

    session = Session(guild, as_json)
    path = f"/api/schedules/{session.routine(routine, agent)['id']}/why"
    answer = session.client.get(path, when=" ".join(when or ["today"]))
    day = date.fromisoformat(answer["day"])
    heading = f'"{answer["title"]}" on {day:%A} {day.day} {day:%B %Y} ({answer["timezone"]})'
    session.answer(answer, "\n  ".join([heading, *answer["lines"]]))


@app.command("next")
def next_slots(
    timing: Annotated[
        list[str], Argument(metavar="TIMING", help='"weekdays at 9", a cron line or an RRULE.')
    ],
    timezone: ZoneOption = None,
    count: Annotated[
        int, Option("--count", "-n", min=1, max=50, metavar="N", help="How many.")
    ] = 5,
    after: Annotated[
        str | None, Option(metavar="TIME", help="In place of now: 2027-03-01 09:00.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """See what a timing means and when it fires. Needs no server."""
    from infra.cli.previewing import preview
    from infra.cli.times import from_now, moment
    from shared.rules.zones import zone

    found = preview(" ".join(timing), timezone, after, datetime.now(UTC))
    slots = list(islice(found.slots, count))
    if as_json:
        print_json(found.facts | {"next": slots})
        return
    say(found.facts["label"])
    local = zone(found.zone_name)
    times = [
        f"{moment(slot, local)} {datetime.fromisoformat(slot).astimezone(local):%Z}"
        for slot in slots
    ]
    for slot, words in zip(slots, times, strict=True):
        say(f"  {words:<{max(map(len, times))}}  {from_now(slot)}")
    if not found.facts["exact"]:
        tell("These are one draw: its times are random.")
    for warning in found.facts["warnings"]:
        tell(f"Warning: {warning}")


def _day(text: str, today: date, option: str) -> date:
    text = text.strip().lower()
    try:
        if text in _NEAR or text.startswith(("-", "+")):
            day = today + timedelta(_NEAR[text] if text in _NEAR else int(text))
        else:
            day = date.fromisoformat(text)
        if 1970 < day.year < 9000:
            return day
    except (ValueError, OverflowError):
        pass
    raise Invalid(f"{option}: Give a day such as 2027-03-01, yesterday, or -7 for a week ago.")
