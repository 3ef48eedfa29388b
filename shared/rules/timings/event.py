"""On an event, and so at no time that can be planned."""

from collections.abc import Iterator
from datetime import datetime
from typing import Annotated

from pydantic import AfterValidator, JsonValue

from shared.rules.model import Model, Name, json_within


class EventTiming(Model):
    type: Name
    connection: Name | None = None
    filter: Annotated[dict[str, JsonValue], AfterValidator(json_within(4096))] | None = None

    @property
    def label(self) -> str:
        source = f" from {self.connection}" if self.connection else ""
        matching = f", filtered by {', '.join(self.filter)}" if self.filter else ""
        return f"On the event {self.type}{source}{matching}"

    def slots_after(self, after: datetime) -> Iterator[datetime]:
        return iter(())
