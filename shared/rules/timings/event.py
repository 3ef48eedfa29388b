"""On an event, and so at no time that can be planned."""

from typing import Annotated

from pydantic import AfterValidator, JsonValue

from shared.rules.model import Model, Name, json_within
from shared.rules.timings.base import Timing


class EventTiming(Model, Timing):
    type: Name
    connection: Name | None = None
    filter: Annotated[dict[str, JsonValue], AfterValidator(json_within(4096))] | None = None

    @property
    def label(self) -> str:
        source = f" from {self.connection}" if self.connection else ""
        matching = f", filtered by {', '.join(self.filter)}" if self.filter else ""
        return f"On the event {self.type}{source}{matching}"
