"""What the list and the calendar share: the filters in the address, and the frame around them."""

from functions.api.console.catalogue import entry, t
from functions.api.console.responses import render, with_headers
from functions.api.console.showing import agent_names
from functions.api.console.visits import Visit
from functions.api.replies import Reply
from shared.operations.roster import Filters

FILTERS = ("q", "agent_id", "source", "status", "health")
_A_YEAR = 365 * 86_400


def chosen(visit: Visit, *more: str) -> dict[str, str]:
    """The filters in force, and the parameters in `more` that are set."""
    return {name: text for name in (*FILTERS, *more) if (text := visit.query.text(name))}


def filters_of(visit: Visit) -> Filters:
    return Filters(**chosen(visit, "schedule_id"))


def frame(visit: Visit, view: str, state: dict[str, str]) -> Reply:
    """The page around either view, whose parts then load by themselves."""
    visit.set_cookie("view", view, _A_YEAR)
    choices = {name: dict(entry(f"routines.{name}")) for name in ("source", "status", "health")}
    choices = {"agent_id": agent_names(visit)} | choices
    if source := state.get("source"):
        choices["source"].setdefault(source, t("routines.job", source=source))
    for name, known in choices.items():
        if name in state:
            known.setdefault(state[name], state[name])
    blank = {name: [("", t(f"routines.any.{name}"))] for name in choices}
    menus = {name: blank[name] + list(known.items()) for name, known in choices.items()}
    reply = render(
        visit,
        "routines/frame.html",
        view=view,
        state=state,
        menus=menus,
        filtered=bool(chosen(visit)),
    )
    return (
        with_headers(reply, {"HX-Push-Url": visit.url(view, **state)}) if visit.partial else reply
    )


def at_address(visit: Visit, reply: Reply, view: str, state: dict[str, str]) -> Reply:
    """Keeps the address bar in step with a part."""
    return with_headers(reply, {"HX-Replace-Url": visit.url(view, **state)})
