"""What a person typed, and what is wrong with it, field by field."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Self
from urllib.parse import parse_qs

from functions.api.console.catalogue import t
from shared.rules import errors
from shared.rules.model import storable

_MOST_FIELDS = 2000
_MISTAKES = (errors.Invalid, errors.Conflict, errors.Forbidden, errors.TooMany, errors.TooLarge)


class Form:
    """Also holds a query string, and the values that a form starts with."""

    def __init__(self, values: Mapping[str, object] | None = None) -> None:
        self._values = {name: _texts(value) for name, value in (values or {}).items()}
        self.errors: dict[str, str] = {}
        self.error: str | None = None
        """What is wrong that belongs to no field."""

    @classmethod
    def decode(cls, encoded: str) -> Self:
        try:
            found = parse_qs(encoded, keep_blank_values=True, max_num_fields=_MOST_FIELDS)
        except ValueError:
            raise errors.TooLarge(t("common.too_many_fields")) from None
        return cls(found)

    def __getitem__(self, name: str) -> str:
        """As it was typed. Empty if it was not sent."""
        return next(iter(self.all(name)), "")

    def __contains__(self, name: str) -> bool:
        return name in self._values

    def __setitem__(self, name: str, value: object) -> None:
        self._values[name] = _texts(value)

    @property
    def failed(self) -> bool:
        return bool(self.errors or self.error)

    def all(self, name: str) -> list[str]:
        return self._values.get(name, [])

    def text(self, name: str) -> str | None:
        return self[name].strip() or None

    def items(self, name: str) -> list[str]:
        """Of a list that is typed with commas or on lines."""
        return [each.strip() for each in re.split("[,\n]", self[name]) if each.strip()]

    def flag(self, name: str) -> bool:
        return self[name] not in ("", "off")

    def choice(self, name: str) -> bool | None:
        """Of "on", "off" and the empty value, which inherits."""
        return self.flag(name) if self[name] else None

    def whole(self, name: str) -> int | None:
        if not (text := self.text(name)):
            return None
        if not re.fullmatch(r"-?(\d{1,15}|\d{1,3}([, ]\d{3}){1,4})", text):
            raise errors.Invalid(f"{name}: {t('common.not_whole')}", field=name)
        return int(re.sub("[, ]", "", text))

    def amount(self, name: str) -> float | None:
        if not (text := self.text(name)):
            return None
        if not re.fullmatch(r"\d{1,12}(\.\d*)?|\.\d+", number := text.lstrip("$ ")):
            raise errors.Invalid(f"{name}: {t('common.not_amount')}", field=name)
        return float(number)

    @contextmanager
    def trying(self, aliases: Mapping[str, str] | None = None) -> Iterator[None]:
        """Keeps a refusal as this form's errors, and goes on after the block."""
        try:
            yield
        except _MISTAKES as refusal:
            self.refuse(refusal, aliases)

    def refuse(self, refusal: errors.Refusal, aliases: Mapping[str, str] | None = None) -> None:
        """`aliases` gives the form's name for a field that the operation calls something else."""
        names = {name: name for name in self._values} | dict(aliases or {})
        field = self._field(str(refusal.facts.get("field", "")), names)
        general = []
        for sentence in re.split(r"(?<=\.) (?=[a-z_][\w.]*: )", refusal.detail):
            path, colon, problem = sentence.partition(": ")
            if colon and (named := self._field(path, names)):
                self.errors.setdefault(named, problem)
            elif field and not self.errors:
                self.errors[field] = sentence
            else:
                general.append(sentence)
        self.error = " ".join(general) or None

    @staticmethod
    def _field(path: str, names: Mapping[str, str]) -> str | None:
        """The field for `a.b.c`, else `a.b`, else `a`, else `c`."""
        parts = path.split(".")
        tries = [".".join(parts[:end]) for end in range(len(parts), 0, -1)] + parts[-1:]
        return next((names[each] for each in tries if each in names), None)


def _texts(value: object) -> list[str]:
    if value is None:
        return [""]
    if isinstance(value, bool):
        return ["on" if value else "off"]
    if isinstance(value, list | tuple):
        return [text for each in value for text in _texts(each)]
    # A browser sends each line break as two characters, which would count twice against a limit.
    return [storable(str(value)).replace("\r\n", "\n")]
