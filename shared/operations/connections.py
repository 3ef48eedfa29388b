"""Connections: the senders that have a signed address of their own."""

from typing import Annotated

from pydantic import Field

from shared.credentials import new_signing_secret
from shared.engine.edits import Edit
from shared.inbound import check_secret
from shared.operations.access import operated, operated_guild, visible, visible_guild
from shared.operations.callers import Caller
from shared.operations.editing import change, create
from shared.operations.listing import in_order
from shared.rules.errors import Conflict
from shared.rules.ids import guild_of, new_id
from shared.rules.model import Model, Name, trimmed
from shared.runtime import Runtime
from shared.store.records.events import Connection, Form
from shared.views.events import ConnectionView, NewConnectionView
from shared.views.pages import PAGE, Page

MOST_CONNECTIONS = 100


class ConnectionSecret(Model):
    secret: Annotated[str, trimmed(256)] | None = Field(
        default=None, description="For a sender that makes its own. Otherwise one is made."
    )


class NewConnection(ConnectionSecret):
    name: Name
    kind: Form = "standard"


def create_connection(caller: Caller, guild_id: str, given: NewConnection) -> NewConnectionView:
    def work(edit: Edit) -> NewConnectionView:
        operated_guild(caller, guild_id)
        _require_room(edit, given.name)
        connection = Connection(
            guild_id=guild_id,
            id=new_id("con", guild_id),
            name=given.name,
            form=given.kind,
            sealed_secret="",
            created_at=edit.now,
            updated_at=edit.now,
        )
        after = {"name": given.name, "kind": given.kind}
        edit.log(connection, "created", f'Created the connection "{given.name}"', after=dict(after))
        return _put_with_secret(edit, connection, given)

    return create(caller, guild_id, NewConnectionView, work)


def list_connections(
    caller: Caller, guild_id: str, cursor: str | None = None, limit: int = PAGE
) -> Page[ConnectionView]:
    visible_guild(caller, guild_id)
    page, cursor = in_order(caller.rt.store, Connection, guild_id, cursor, limit)
    return Page[ConnectionView](items=[_view(caller.rt, each) for each in page], next_cursor=cursor)


def get_connection(caller: Caller, connection_id: str) -> ConnectionView:
    connection = visible(caller, Connection, connection_id, "connection")
    return _view(caller.rt, connection)


def rotate_secret(caller: Caller, connection_id: str, given: ConnectionSecret) -> NewConnectionView:
    """The old secret stops working at once. The address stays."""

    def work(edit: Edit) -> NewConnectionView:
        connection = operated(caller, Connection, connection_id, "connection")
        edit.log(connection, "rotated", f'Rotated the secret of the connection "{connection.name}"')
        return _put_with_secret(edit, connection, given)

    return create(caller, guild_of(connection_id), NewConnectionView, work)


def delete_connection(caller: Caller, connection_id: str) -> None:
    def work(edit: Edit) -> None:
        connection = operated(caller, Connection, connection_id, "connection")
        edit.tx.delete(connection)
        edit.log(connection, "deleted", f'Deleted the connection "{connection.name}"')

    change(caller, guild_of(connection_id), work)


def _require_room(edit: Edit, name: str) -> None:
    others = edit.rt.store.query(Connection, edit.guild_id)
    if any(other.name.casefold() == name.casefold() for other in others):
        detail = f'name: There is a connection called "{name}" already. Choose another name.'
        raise Conflict(detail, code="name-taken", field="name")
    if len(others) >= MOST_CONNECTIONS:
        detail = (
            f"This guild has {MOST_CONNECTIONS} connections, the most it can. Delete one first."
        )
        raise Conflict(detail, code="limit-reached")


def _put_with_secret(
    edit: Edit, connection: Connection, given: ConnectionSecret
) -> NewConnectionView:
    secret = given.secret or new_signing_secret()
    check_secret(connection.form, secret)
    sealed = edit.rt.vault.seal(secret, connection.id)
    connection = edit.tx.put(connection.but(sealed_secret=sealed, updated_at=edit.now))
    return NewConnectionView.showing(_view(edit.rt, connection), secret=secret)


def _view(rt: Runtime, connection: Connection) -> ConnectionView:
    url = rt.settings.url(f"/inbound/{connection.id}")
    return ConnectionView.showing(connection, kind=connection.form, url=url)
