"""Connecting an agent: how to reach it, what to run on its side, and a test wake-up."""

from shlex import quote
from urllib.parse import urlsplit

from functions.api.console.forms import Form
from functions.api.console.listing import agents_of
from functions.api.console.responses import render
from functions.api.console.routing import Routes
from functions.api.console.runners import runner_aliases, runner_of
from functions.api.console.visits import Visit
from functions.api.replies import Reply
from shared.operations.agents import NewAgent, create_agent, get_agent
from shared.operations.manual import Trial, send_test
from shared.operations.runs import get_run
from shared.operations.tokens import NewToken, create_token
from shared.views.agents import AgentView

routes = Routes()


@routes.get()
def new(visit: Visit) -> Reply:
    return _form(visit, Form({"kind": "webhook"}))


@routes.post()
def create(visit: Visit) -> Reply:
    form = visit.form
    with form.trying(runner_aliases(form)):
        given = NewAgent.parse({"name": form["name"], "runner": runner_of(form)})
        agent = create_agent(visit.once, visit.guild_id, given)
        return _its_side(visit, agent, agent.signing_secret)
    return _form(visit, form)


@routes.get("/<agent_id>")
def show(visit: Visit, agent_id: str) -> Reply:
    return _its_side(visit, get_agent(visit.caller, agent_id), None)


@routes.post("/<agent_id>/token")
def make_token(visit: Visit, agent_id: str) -> Reply:
    given = NewToken(name=visit.caller.actor.name, role="agent", agent_id=agent_id)
    token = create_token(visit.caller, visit.guild_id, given).token
    agent = get_agent(visit.caller, agent_id)
    return render(visit, "connect/worker.html", agent=agent, token=token, quote=quote)


@routes.post("/<agent_id>/test")
def test(visit: Visit, agent_id: str) -> Reply:
    return render(visit, "connect/trial.html", run=send_test(visit.caller, agent_id, Trial()))


@routes.get("/runs/<run_id>")
def trial(visit: Visit, run_id: str) -> Reply:
    return render(visit, "connect/trial.html", run=get_run(visit.caller, run_id))


def _form(visit: Visit, form: Form) -> Reply:
    return render(visit, "connect/new.html", form=form, first=not agents_of(visit))


def _its_side(visit: Visit, agent: AgentView, secret: str | None) -> Reply:
    first = len(agents_of(visit)) == 1
    return render(
        visit,
        "connect/ready.html",
        agent=agent,
        secret=secret,
        token=None,
        first=first,
        endpoint=urlsplit(agent.runner.urls.get("url", "")),
        quote=quote,
    )
