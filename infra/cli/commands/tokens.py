"""`routines tokens`."""

from typing import Annotated

from typer import Argument, Context, Option, Typer

from infra.cli.options import GuildOption, JsonOption, YesOption, ZoneOption, pass_on
from infra.cli.text import confirm, tell

app, tokens = Typer(), Typer()
app.add_typer(tokens, name="tokens", help="List, make and revoke tokens.")


@tokens.callback(invoke_without_command=True)
def list_by_default(
    context: Context, guild: GuildOption = None, as_json: JsonOption = False
) -> None:
    if not pass_on(context, guild=guild, as_json=as_json):
        list_tokens(guild, as_json)


@tokens.command("list")
def list_tokens(guild: GuildOption = None, as_json: JsonOption = False) -> None:
    """List tokens, without their secrets."""
    from infra.cli.display import Column, dim, table
    from infra.cli.session import Session
    from infra.cli.times import from_now

    session = Session(guild, as_json)
    found = sorted(session.all("tokens"), key=lambda each: each["created_at"])
    columns = [
        Column("Person", least=14),
        Column("Role"),
        Column("Agents", least=12, spare=1),
        Column("Made", spare=2),
        Column("Id"),
    ]
    rows = (
        [
            each["name"],
            each["role"],
            ", ".join(map(session.agent_name, each["agent_ids"] or [each["agent_id"]])),
            from_now(each["created_at"]),
            dim(each["id"]),
        ]
        for each in found
    )
    none = "No tokens yet. Make one with `routines tokens add NAME`."
    session.answer(found, (lambda: table(columns, rows)) if found else none)


@tokens.command()
def add(
    name: Annotated[str, Argument(metavar="NAME", help="Its person's, who is added if new.")],
    role: Annotated[
        str, Option("--role", metavar="ROLE", help="viewer, operator, agent or admin.")
    ] = "operator",
    agents: Annotated[
        list[str] | None,
        Option("--agent", metavar="AGENT", help="Whose it is, or one that it may change."),
    ] = None,
    timezone: ZoneOption = None,
    guild: GuildOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make a token, and print it this once."""
    from infra.cli.inputs import given
    from infra.cli.session import Session

    session, role = Session(guild, as_json), role.strip().lower()
    ids = [session.agent(each)["id"] for each in agents or ()]
    fields = given(name=name, role=role, timezone=timezone)
    if role == "agent" and len(ids) < 2:
        fields["agent_id"] = ids[0] if ids else session.agent(None)["id"]
    elif ids:
        fields["agent_ids"] = ids
    made = session.client.post(f"{session.path}/tokens", fields)
    tell(f'A token for "{made["name"]}", as {made["role"]}. It is shown this once.')
    session.answer(made, made["token"])


@tokens.command()
def revoke(
    token: Annotated[str, Argument(metavar="TOKEN", help="Its id, or its person's name.")],
    yes: YesOption = False,
    guild: GuildOption = None,
    as_json: JsonOption = False,
) -> None:
    """Revoke a token."""
    from infra.cli.session import Session, is_id

    session = Session(guild, as_json)
    # A whole token begins with its id. The rest must not be repeated in an error.
    its_id = token.strip().partition(".")[0]
    found = session.find("token", its_id if is_id(its_id, "tok") else token)
    confirm(f'Revoke the {found["role"]} token of "{found["name"]}"?', yes=yes)
    session.client.request("DELETE", f"{session.path}/tokens/{found['id']}")
    session.answer({"deleted": found["id"]}, f'Revoked a token of "{found["name"]}".')
