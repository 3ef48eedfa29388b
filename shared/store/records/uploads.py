"""A part of something that is too large for one request."""

from typing import ClassVar

from shared.store.record import Record


class Upload(Record):
    kind: ClassVar = "upload"

    sealed: str
