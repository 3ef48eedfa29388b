"""All that was said in a model run."""

from datetime import datetime
from typing import ClassVar, Literal

from pydantic import JsonValue

from shared.rules.model import Model
from shared.rules.runs import Usage
from shared.store.records.runs import RunPart
from shared.store.table import Key


class ToolCall(Model):
    id: str
    name: str
    arguments: JsonValue = None
    """An object, or the model's own text if that was not one."""


class Said(Model):
    role: Literal["system", "user", "assistant", "tool"]
    at: datetime
    text: str = ""
    earlier: bool = False
    """It was said in the chat before this run."""
    calls: tuple[ToolCall, ...] = ()
    usage: Usage | None = None
    cost_usd: float | None = None
    call_id: str | None = None
    tool: str | None = None
    failed: bool = False


class Line(Said):
    begun: bool = False
    """Only marks that the tool is about to be called. With no line after it, nobody knows more."""
    native: JsonValue = None
    """The reply as the model's library has it, with the reasoning that a provider wants back."""


class TranscriptPiece(RunPart):
    """In order, the pieces spell one line of JSON for each `Line`. None is ever rewritten."""

    kind: ClassVar = "transcript"

    number: int
    text: str

    @property
    def key(self) -> Key:
        run = self.key_of(self.guild_id, self.id)
        return Key(run.pk, f"{self.kind}#{self.number:06}")
