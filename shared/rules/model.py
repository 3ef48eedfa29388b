"""The base of every model, and the field types that they share."""

import hashlib
import json
import math
from collections.abc import Callable
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, JsonValue, ValidationError

from shared.rules.errors import Invalid, from_validation

MAX_DEPTH = 32


class Model(BaseModel):
    # Building schemas on first use keeps a cold start from paying for models it never meets.
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    def but(self, **changes: Any) -> Self:
        """A copy with these fields changed. The values are trusted, not validated."""
        return self.model_copy(update=changes)

    @classmethod
    def parse(cls, data: object) -> Self:
        """Validate what a caller sent, or refuse it by field."""
        check_json(data)
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            raise from_validation(error.errors()) from None

    def fields_of(self, model: type[BaseModel]) -> dict[str, Any]:
        """The values of the fields that this shares with `model`."""
        names = model.model_fields
        return {name: value for name, value in self.__dict__.items() if name in names}

    @classmethod
    def showing(cls, source: "Model", **more: Any) -> Self:
        """One of these, from the fields that `source` shares with it and from `more`."""
        return cls(**source.fields_of(cls) | more)

    def given(self, model: type[BaseModel] | None = None) -> dict[str, Any]:
        """The fields that the caller set, of those that `model` has."""
        values = self.fields_of(model or type(self))
        return {name: value for name, value in values.items() if name in self.model_fields_set}


def omitted() -> Any:
    """The default of a field that an edit may leave out, but may not set to null."""
    return Field(default_factory=lambda: None)


def check_json(value: object, path: str = "", depth: int = 0) -> None:
    """Refuse what JSON can spell but cannot safely be stored or passed on."""
    where = path or "body"
    if depth > MAX_DEPTH:
        raise Invalid(f"{where[:80]}: This nests over {MAX_DEPTH} levels deep. Flatten it.")
    if isinstance(value, dict):
        for name, inner in value.items():
            check_json(name, where, depth)
            check_json(inner, f"{path}.{name}".lstrip("."), depth + 1)
    elif isinstance(value, list):
        for inner in value:
            check_json(inner, path, depth + 1)
    elif isinstance(value, str) and storable(value) != value:
        raise Invalid(
            f"{where}: This holds a NUL or half a surrogate pair. Remove it.", field=where
        )
    elif isinstance(value, float) and not math.isfinite(value):
        raise Invalid(f"{where}: Give a finite number.", field=where)


def storable(text: str) -> str:
    """The text with each NUL and lone surrogate replaced."""
    return text.encode(errors="replace").decode().replace("\0", "\ufffd")


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _within(text: str, limit: int) -> str:
    if not text:
        raise ValueError("This is empty. Write something")
    if len(text) > limit:
        raise ValueError(f"This has {len(text):,} characters. Shorten it to {limit:,}")
    return text


def one_line(limit: int) -> AfterValidator:
    return AfterValidator(lambda text: _within(" ".join(text.split()), limit))


def trimmed(limit: int) -> AfterValidator:
    return AfterValidator(lambda text: _within(text.strip(), limit))


def json_within(limit: int) -> Callable[[JsonValue], JsonValue]:
    def check(value: JsonValue) -> JsonValue:
        if len(json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode()) > limit:
            raise ValueError(f"This is over {limit // 1024} KB as JSON. Make it smaller")
        return value

    return check


Name = Annotated[str, one_line(200)]
Description = Annotated[str, one_line(400)]
Id = Annotated[str, Field(min_length=1, max_length=64)]
Count = Annotated[int, Field(strict=True, ge=0, le=10**12)]
Dollars = Annotated[float, Field(strict=True, ge=0, le=10**9)]
