"""What a tool is: its words, its arguments and what it does."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from shared.operations.toolbox.errands import Errand
from shared.rules.errors import Refusal
from shared.rules.model import Model, storable

_ARGUMENT_FOR = {
    "when": "schedule",
    "instruction": "text",
    **{f"window.{name}": name for name in ("timezone", "start", "end", "max_wakes")},
}
"""By the name that the operation has for it."""


class Answer(Model):
    text: str
    refused: bool = False
    code: str | None = None
    """A refusal's, for programs."""
    schedule_id: str | None = None
    proposal_id: str | None = None

    @classmethod
    def refusing(cls, refusal: Refusal) -> "Answer":
        return cls(text=f"Not done. {storable(refusal.detail)}", refused=True, code=refusal.code)


@dataclass(frozen=True)
class Spec:
    name: str
    purpose: str
    arguments: type[Model]
    act: Callable[[Errand, Any], Answer]
    read_only: bool = False
    timed: bool = False
    """Whether it takes a timing, so that the model must be told of the person's zone."""

    def description(self, errand: Errand) -> str:
        if not self.timed:
            return self.purpose
        if errand.timezone:
            return f"{self.purpose} The person's timezone is {errand.timezone}."
        return (
            f"{self.purpose} The person's timezone is not known: "
            "if the time of day matters and they have not said, ask them first."
        )

    @property
    def schema(self) -> dict[str, Any]:
        return schema_of(self.arguments)

    def call(self, errand: Errand, arguments: dict[str, Any]) -> Answer:
        given = self.arguments.parse(filled(arguments))
        try:
            return self.act(errand, given)
        except Refusal as refusal:
            # A model tries again with the argument that a refusal names, so it must be one of ours.
            field, colon, rest = refusal.detail.partition(": ")
            if colon and _ARGUMENT_FOR.get(field) in self.arguments.model_fields:
                refusal.detail = f"{_ARGUMENT_FOR[field]}: {rest}"
            raise


def filled(arguments: dict[str, Any]) -> dict[str, Any]:
    """Models send null or "" for what they mean to leave out."""
    return {name: value for name, value in arguments.items() if value not in (None, "")}


@cache
def schema_of(arguments: type[Model]) -> dict[str, Any]:
    schema = arguments.model_json_schema(schema_generator=_Plain)
    return {name: value for name, value in schema.items() if name not in ("title", "description")}


class _Plain(GenerateJsonSchema):
    """No titles, defaults or nulls, which cost tokens and which some providers refuse."""

    def field_title_should_be_set(self, schema: object) -> bool:
        return False

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])
