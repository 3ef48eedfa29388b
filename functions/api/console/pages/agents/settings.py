"""An agent's settings: its options, how it is reached, its secret, and retiring it."""

import json
from typing import Any

from functions.api.console import settings_forms as common
from functions.api.console.catalogue import t
from functions.api.console.forms import Form
from functions.api.console.responses import done, render
from functions.api.console.routing import Routes
from functions.api.console.runners import form_names, runner_aliases, runner_of
from functions.api.console.showing import confirmation, confirmed, shown_once
from functions.api.console.visits import Visit
from functions.api.replies import Reply
from shared.operations import agents
from shared.rules.budgets import AGENT_BUDGET
from shared.rules.errors import Invalid
from shared.views.agents import AgentView

routes = Routes()
_TEXTS = ("timezone", "system_prompt", "default_channel")
_RENAMED = {"name": "own_name", "model": "own_model"}
"""This page's dialogs have fields of these names, and a label finds its field by name."""


@routes.get("/<agent_id>/settings")
def show(visit: Visit, agent_id: str) -> Reply:
    agent = agents.get_agent(visit.caller, agent_id)
    budget = agent.budget or AGENT_BUDGET
    values = agent.model_dump(exclude={"runner", "tools"}) | common.budget_values(budget)
    values |= {ours: values.pop(name) for name, ours in _RENAMED.items()}
    return _page(visit, agent, Form(values | common.as_shown(agent.but(budget=budget))))


@routes.post("/<agent_id>/settings")
def save(visit: Visit, agent_id: str) -> Reply:
    form, agent = visit.form, agents.get_agent(visit.caller, agent_id)
    with form.trying(common.BUDGET_FIELDS | _RENAMED):
        given = {
            **{name: form.text(name) for name in _TEXTS},
            **{name: form[name] for name in ("mutability", "toolset")},
            "name": form["own_name"],
            "model": form.text("own_model"),
            **{name: form.choice(name) for name in ("announce", "show_on_board")},
            "time_limit": form.whole("time_limit"),
            "coach": form.flag("coach"),
            "budget": common.budget_given(form),
        }
        patch = agents.AgentPatch.parse(common.altered(form, given))
        agents.update_agent(visit.caller, agent_id, patch)
        return _saved(visit, agent_id, t("settings.saved"))
    return _page(visit, agent, form)


@routes.get("/<agent_id>/runner")
def edit_runner(visit: Visit, agent_id: str) -> Reply:
    runner = agents.get_agent(visit.caller, agent_id).runner
    rest = runner.model_dump(mode="json", exclude_defaults=True, exclude={"kind"})
    values = {name: rest.pop(field, None) for field, name in form_names(runner.kind).items()}
    more = json.dumps(rest, indent=2, ensure_ascii=False) if rest else ""
    form = Form(values | {"kind": runner.kind, "was": runner.kind, "more": more})
    return render(visit, "agents/runner.html", form=form)


@routes.post("/<agent_id>/runner")
def save_runner(visit: Visit, agent_id: str) -> Reply:
    form = visit.form
    elsewhere = {"runner": "more"} if form.text("more") and form["kind"] == form["was"] else {}
    with form.trying(runner_aliases(form) | elsewhere):
        patch = agents.AgentPatch.parse({"runner": _further_fields(form) | runner_of(form)})
        agents.update_agent(visit.caller, agent_id, patch)
        return done(visit, t("agents.runner.saved"), visit.url("connect", agent_id))
    return render(visit, "agents/runner.html", form=form)


@routes.post("/<agent_id>/tools")
def refresh_tools(visit: Visit, agent_id: str) -> Reply:
    count = len(agents.refresh_tools(visit.caller, agent_id).tools)
    return _saved(visit, agent_id, t("agents.tools.listed", count=count))


@routes.get("/<agent_id>/secret")
def ask_to_rotate(visit: Visit, agent_id: str) -> Reply:
    return confirmation(visit, "agents.secret")


@routes.post("/<agent_id>/secret")
def rotate(visit: Visit, agent_id: str) -> Reply:
    secret = agents.rotate_secret(visit.once, agent_id, agents.Rotation()).signing_secret
    return shown_once(visit, t("agents.secret.made"), t("agents.secret.made_text"), secret)


@routes.post("/<agent_id>/archive")
def archive(visit: Visit, agent_id: str) -> Reply:
    agents.update_agent(visit.caller, agent_id, agents.AgentPatch(archived=True))
    return _saved(visit, agent_id, t("agents.archive.done"))


@routes.post("/<agent_id>/restore")
def restore(visit: Visit, agent_id: str) -> Reply:
    agents.update_agent(visit.caller, agent_id, agents.AgentPatch(archived=False))
    return done(visit, t("agents.archive.restored"), visit.url("agents", agent_id))


@routes.get("/<agent_id>/delete")
def ask_to_delete(visit: Visit, agent_id: str) -> Reply:
    name = agents.get_agent(visit.caller, agent_id).name
    return confirmation(visit, "agents.delete", name, name=name)


@routes.post("/<agent_id>/delete")
def delete(visit: Visit, agent_id: str) -> Reply:
    if not confirmed(visit, agents.get_agent(visit.caller, agent_id).name):
        return ask_to_delete(visit, agent_id)
    agents.delete_agent(visit.caller, agent_id)
    return done(visit, t("agents.delete.done"), visit.url("agents"))


def _further_fields(form: Form) -> dict[str, Any]:
    """Those of the runner that have no field of their own. They go with its kind."""
    try:
        more = json.loads(form.text("more") or "{}") if form["kind"] == form["was"] else {}
    except (ValueError, RecursionError):
        more = None
    if not isinstance(more, dict):
        raise Invalid(t("agents.runner.not_json"), field="more")
    return more


def _saved(visit: Visit, agent_id: str, said: str) -> Reply:
    return done(visit, said, visit.url("agents", agent_id, "settings"))


def _page(visit: Visit, agent: AgentView, form: Form) -> Reply:
    return render(
        visit,
        "agents/settings.html",
        agent=agent,
        form=form,
        budget=agent.budget or AGENT_BUDGET,
        today=common.used_today(visit, agent.id),
        channels=common.channel_choices(visit, agent.default_channel),
    )
