"""A browser that is signed in to the console."""

from typing import ClassVar

from shared.store.record import Record


class Session(Record):
    """Kept outside every guild, under the hash of its secret. It holds no credential."""

    kind: ClassVar = "session"

    token_id: str | None = None
    """None for the deployment's admin token."""
    admin_print: str | None = None
    """Recognises the admin token, so that replacing it ends the session."""
    link: bool = False
    """Whether it is only good for being exchanged, once, for a session."""
