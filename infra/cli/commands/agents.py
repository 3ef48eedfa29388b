"""`routines agents`."""

from typing import Annotated

from typer import Argument, Context, Option, Typer

from infra.cli.options import (
    AgentArgument,
    GuildOption,
    JsonOption,
    NameOption,
    SetOption,
    YesOption,
    ZoneOption,
    pass_on,
)
from shared.rules.errors import Invalid

app, agents = Typer(), Typer()
app.add_typer(agents, name="agents", help="List, connect, test and change agents.")
Webhook = Annotated[str | None, Option(metavar="URL", help="An HTTP endpoint.")]
Model = Annotated[
    str | None, Option(metavar="NAME", help="anthropic:NAME, openai:NAME or bedrock:ID.")
]
Arn = Annotated[str | None, Option("--arn", metavar="ARN", help="A Lambda or AgentCore runtime.")]
Pull = Annotated[bool, Option("--pull", help="A worker that runs `routines work`.")]
Echo = Annotated[bool, Option("--echo", help="Only repeats what it is told.")]
Headers = Annotated[
    list[str] | None,
    Option("--header", metavar="NAME[: VALUE]", help="A webhook's. Asks for a value left out."),
]
ApiKey = Annotated[str | None, Option(metavar="KEY", help="A model's. - asks for it.")]
Prompt = Annotated[str | None, Option(metavar="TEXT", help="Its system prompt. - reads it in.")]


@agents.callback(invoke_without_command=True)
def list_by_default(
    context: Context, guild: GuildOption = None, as_json: JsonOption = False
) -> None:
    if not pass_on(context, guild=guild, as_json=as_json):
        list_agents(guild, as_json)


@agents.command("list")
def list_agents(guild: GuildOption = None, as_json: JsonOption = False) -> None:
    """List agents."""
    from infra.cli.session import Session
    from infra.cli.showing.agents import show_list

    session = Session(guild, as_json)
    found = sorted(session.agents, key=lambda each: each["name"].casefold())
    none = "No agents yet. Add one with `routines agents add NAME`."
    session.answer(found, (lambda: show_list(found)) if found else none)


@agents.command()
def add(
    name: Annotated[str, Argument(metavar="NAME")],
    webhook: Webhook = None,
    model: Model = None,
    arn: Arn = None,
    pull: Pull = False,
    echo: Echo = False,
    headers: Headers = None,
    api_key: ApiKey = None,
    prompt: Prompt = None,
    timezone: ZoneOption = None,
    settings: SetOption = None,
    guild: GuildOption = None,
    as_json: JsonOption = False,
) -> None:
    """Connect an agent."""
    from infra.cli.inputs import given, text_or_input, with_settings
    from infra.cli.runners import chosen_runner, with_credentials
    from infra.cli.session import Session
    from infra.cli.showing.agents import show_added

    runner = chosen_runner(None, webhook, model, arn, pull=pull, echo=echo)
    if not runner and not settings:
        raise Invalid(
            "Say how it is reached: --webhook URL, --model NAME, --arn, --pull or --echo."
        )
    session = Session(guild, as_json)
    path = f"{session.path}/agents"
    fields = given(name=name, timezone=timezone, runner=with_credentials(runner, headers, api_key))
    fields |= given(system_prompt=text_or_input(prompt))
    made = session.client.post(path, with_settings(fields, settings))
    session.answer(made, lambda: show_added(made))


@agents.command()
def show(agent: AgentArgument, guild: GuildOption = None, as_json: JsonOption = False) -> None:
    """Show an agent."""
    from infra.cli.session import Session
    from infra.cli.showing.agents import show_one

    session = Session(guild, as_json)
    found = session.agent(agent)
    session.answer(found, lambda: show_one(found))


@agents.command()
def edit(
    agent: AgentArgument,
    name: NameOption = None,
    webhook: Webhook = None,
    model: Model = None,
    arn: Arn = None,
    pull: Pull = False,
    echo: Echo = False,
    headers: Headers = None,
    api_key: ApiKey = None,
    prompt: Prompt = None,
    timezone: ZoneOption = None,
    archived: Annotated[
        bool | None, Option("--archive/--restore", help="An archived agent is not woken.")
    ] = None,
    settings: SetOption = None,
    guild: GuildOption = None,
    as_json: JsonOption = False,
) -> None:
    """Change an agent. What is left out stays."""
    from infra.cli.inputs import given, require_change, text_or_input, with_settings
    from infra.cli.runners import chosen_runner, with_credentials
    from infra.cli.session import Session

    session = Session(guild, as_json)
    old = session.agent(agent)
    runner = chosen_runner(old["runner"], webhook, model, arn, pull=pull, echo=echo)
    if headers or api_key:
        runner = with_credentials(runner or old["runner"], headers, api_key)
    fields = given(name=name, timezone=timezone, runner=runner, archived=archived)
    fields |= given(system_prompt=text_or_input(prompt))
    fields = require_change(with_settings(fields, settings, old))
    saved = session.client.request("PATCH", f"/api/agents/{old['id']}", fields)
    session.answer(saved, f'Saved "{saved["name"]}".')


@agents.command("test")
def send_test(
    agent: AgentArgument,
    timeout: Annotated[float, Option(min=0, metavar="SECONDS", help="Then exit with 3.")] = 120,
    guild: GuildOption = None,
    as_json: JsonOption = False,
) -> None:
    """Send a test wake-up, and print the answer."""
    from infra.cli.following import finished, report
    from infra.cli.session import Session

    session = Session(guild, as_json)
    run = session.client.post(f"/api/agents/{session.agent(agent)['id']}/test", {})
    report(session, finished(session, run, timeout))


@agents.command()
def memory(
    agent: AgentArgument,
    write: Annotated[str | None, Option(metavar="TEXT", help="Replace it. - reads it in.")] = None,
    guild: GuildOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print or replace an agent's Memory."""
    from infra.cli.inputs import text_or_input
    from infra.cli.session import Session

    session = Session(guild, as_json)
    path = f"/api/agents/{session.agent(agent)['id']}/memory"
    if write is None:
        found = session.client.get(path)
        session.answer(found, found["text"])
    else:
        saved = session.client.request("PUT", path, {"text": text_or_input(write)})
        session.answer(saved, "Saved the Memory.")


@agents.command("rotate-secret")
def rotate_secret(
    agent: AgentArgument,
    grace: Annotated[
        int, Option(min=0, metavar="SECONDS", help="How long the old one also signs.")
    ] = 86_400,
    guild: GuildOption = None,
    as_json: JsonOption = False,
) -> None:
    """Replace an agent's signing secret."""
    from infra.cli.session import Session

    session = Session(guild, as_json)
    path = f"/api/agents/{session.agent(agent)['id']}/rotate-secret"
    made = session.client.post(path, {"grace_seconds": grace})
    session.answer(made, made["signing_secret"])


@agents.command()
def delete(
    agent: AgentArgument,
    yes: YesOption = False,
    guild: GuildOption = None,
    as_json: JsonOption = False,
) -> None:
    """Delete an agent and its routines."""
    from infra.cli.session import Session

    Session(guild, as_json).delete("agent", agent, "Its routines and Memory go too.", yes=yes)
