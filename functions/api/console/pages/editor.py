"""Writing a routine, with a preview of what its timing means."""

from typing import Any

from functions.api.console.catalogue import t
from functions.api.console.forms import Form
from functions.api.console.listing import agents_of, every
from functions.api.console.responses import Toast, done, redirect, render
from functions.api.console.revising import revise, what_comes_next
from functions.api.console.routine_form import (
    ALIASES,
    blank_form,
    changes_in,
    composed,
    form_of,
    timing_changes_in,
)
from functions.api.console.routing import Routes, inside
from functions.api.console.timing_form import timing_aliases
from functions.api.console.visits import Visit
from functions.api.replies import Reply
from shared.engine.snapshot import Options, resolve_options
from shared.operations.access import local_zone, visible_agent, visible_routine
from shared.operations.channels import list_channels
from shared.operations.chats import list_chats
from shared.operations.heartbeats import set_heartbeat
from shared.operations.previews import Preview, Question, preview
from shared.operations.roster import read_roster
from shared.operations.schedules import NewSchedule, SchedulePatch, create_schedule
from shared.rules.cadence import Cadence, amend
from shared.rules.errors import Invalid
from shared.rules.model import digest
from shared.store.records.agents import Agent
from shared.store.records.routines import Definition
from shared.views.schedules import Schedule, schedule_view

routes = Routes()
_GUIDED_AT_FIRST = 3
_CHATS_READ = 100


@routes.get()
def new(visit: Visit) -> Reply:
    agents = [agent for agent in agents_of(visit) if not agent.archived]
    if not agents:
        return redirect(visit, visit.url("connect"))
    asked = visit.query["agent_id"]
    chosen = max(agents, key=lambda agent: (agent.id == asked, not visit.cannot(agent.id)))
    guild, agent = visible_agent(visit.caller, chosen.id)
    start: dict[str, object] = {"agent_id": agent.id, "back": inside(visit.query["back"])}
    if visit.query["source"] == "heartbeat":
        start |= {"source": "heartbeat", "description": t("routines.source.heartbeat")}
        start |= {"words": t("editor.heartbeat_words")}
    makers = [each.definition.made_by for each in read_roster(visit.caller, guild.id).entries]
    new_to_it = makers.count(visit.caller.actor.person_id) < _GUIDED_AT_FIRST
    start["writing"] = "guided" if new_to_it else "text"
    form = blank_form(local_zone(visit.caller, agent, guild) or visit.zone.key, **start)
    return _editor(visit, form, None, first=not makers)


@routes.post()
def create(visit: Visit) -> Reply:
    form = visit.form
    with form.trying(_aliases(form)):
        given = changes_in(form, new=True)
        if form["source"] == "heartbeat":
            beat = set_heartbeat(visit.caller, form["agent_id"], SchedulePatch.parse(given))
            return _saved(visit, beat)
        return _saved(
            visit, create_schedule(visit.once, form["agent_id"], NewSchedule.parse(given))
        )
    return _editor(visit, form, None)


@routes.post("/preview")
def look_ahead(visit: Visit) -> Reply:
    context = _foreseen(visit, visit.form, visit.query.text("schedule_id"))
    return render(visit, "editor/previewed.html", **context)


@routes.post("/compose")
def compose(visit: Visit) -> Reply:
    """The guided answers go into the text, unless that has been written or edited by hand."""
    form, text = visit.form, composed(visit.form)
    if not form.text("instruction") or digest(form["instruction"]) == form["composed"]:
        form["instruction"], form["composed"] = text, digest(text)
    return render(visit, "editor/text.html", form=form)


@routes.get("/<schedule_id>")
def edit(visit: Visit, schedule_id: str) -> Reply:
    _, agent, entry = visible_routine(visit.caller, schedule_id)
    routine = schedule_view(entry)
    back = inside(visit.query["back"])
    form = form_of(routine, agent_id=agent.id, source=routine.source, back=back)
    return _editor(visit, form, routine)


@routes.post("/<schedule_id>")
def save(visit: Visit, schedule_id: str) -> Reply:
    form, routine = visit.form, schedule_view(visible_routine(visit.caller, schedule_id)[2])
    with form.trying(_aliases(form)):
        return _saved(visit, revise(visit, schedule_id, changes_in(form, new=False)))
    return _editor(visit, form, routine)


def _aliases(form: Form) -> dict[str, str]:
    guided = {"instruction": "guided_do"} if form["writing"] == "guided" else {}
    return ALIASES | timing_aliases(form) | guided


def _saved(visit: Visit, routine: Schedule) -> Reply:
    to, own = inside(visit.form["back"]) or visit.url("routines"), visit.url("routines", routine.id)
    text = t("editor.saved", next=what_comes_next(visit, routine))
    return done(visit, text if to == own else Toast(text, t("editor.open"), own), to)


def _editor(visit: Visit, form: Form, routine: Schedule | None, first: bool = False) -> Reply:
    agents = agents_of(visit)
    channels = every(lambda cursor: list_channels(visit.caller, visit.guild_id, cursor))
    names = {channel.name for channel in channels} | set(routine.deliver_to if routine else ())
    own = [agent for agent in agents if not agent.archived and not visit.cannot(agent.id)]
    return render(
        visit,
        "editor/page.html",
        form=form,
        routine=routine,
        first=first,
        back=inside(form["back"]) or visit.url("routines"),
        agents=[(agent.id, agent.name) for agent in (own if own and not routine else agents)],
        channels=sorted(names),
        chats=_chats(visit, form["chat"]),
        tools={agent.id: [tool.name for tool in agent.tools] for agent in agents if agent.tools},
        **_foreseen(visit, form, routine.id if routine else None),
    )


def _chats(visit: Visit, chosen: str) -> dict[str, str]:
    """The latest that people began, and the chosen one however old, so that saving keeps it."""
    latest = list_chats(visit.caller, visit.guild_id, limit=_CHATS_READ).items
    names = {chat.id: chat.name for chat in latest if not chat.schedule_id or chat.id == chosen}
    return ({chosen: t("editor.chat.older")} if chosen not in ("", "new") else {}) | names


def _foreseen(visit: Visit, form: Form, schedule_id: str | None) -> dict[str, Any]:
    """What the timing means or why it is refused, and what each option would inherit."""
    if schedule_id:
        _, agent, (_, definition) = visible_routine(visit.caller, schedule_id)
    else:
        agent, source = (
            visible_agent(visit.caller, form["agent_id"])[1],
            form["source"] or "routine",
        )
        blank = dict.fromkeys(("guild_id", "id", "description", "instruction"), "")
        definition = Definition(**blank, source=source, cadence=Cadence(cron="0 0 * * *"))
    shown, mistake = None, None
    try:
        shown = _preview(visit, form, definition.cadence if schedule_id else None)
        definition = definition.but(cadence=shown.timing)
    except Invalid as refusal:
        mistake = refusal.detail
    untouched = form["style"] == "words" and not form.text("words")
    return {
        "shown": shown,
        "mistake": None if untouched else mistake,
        "inherited": _inherited(visit, form, definition, agent),
    }


def _preview(visit: Visit, form: Form, current: Cadence | None) -> Preview:
    changes = timing_changes_in(form, new=not current)
    if not current:
        return preview(visit.caller, Question.parse(changes | {"agent_id": form["agent_id"]}))
    cadence = amend(current, Cadence.parse(changes), now=visit.now, local_zone=current.zone_name)
    return preview(visit.caller, Question.showing(cadence, paused_until=None, skip_through=None))


def _inherited(visit: Visit, form: Form, definition: Definition, agent: Agent) -> Options:
    unset = dict.fromkeys(Options.model_fields)
    bare = definition.but(**unset, deliver_to=tuple(form.all("deliver_to")))
    return resolve_options(bare, agent, visit.now)
