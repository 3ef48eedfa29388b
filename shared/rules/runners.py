"""How each kind of agent is reached."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, JsonValue, StrictBool

from shared.rules.errors import Invalid
from shared.rules.model import Model, Name, json_within, trimmed
from shared.rules.templates import check_template

MASK = "********"
_OUR_HEADERS = re.compile(r"host|connection|content-length|transfer-encoding|webhook-.*")


def _check_headers(headers: dict[str, str]) -> dict[str, str]:
    for name, value in headers.items():
        if not re.fullmatch(r"[A-Za-z0-9!#$%&'*+.^_`|~-]{1,100}", name):
            raise ValueError(f"{name[:40]!r} is not a header name. Use letters, digits and hyphens")
        if _OUR_HEADERS.fullmatch(name.lower()):
            raise ValueError(f"Routines sets {name} itself. Remove it")
        if not re.fullmatch(r"[\x20-\x7e]{0,4096}", value.strip()):
            raise ValueError(f"Give {name} one line of at most 4,096 ASCII characters")
    return {name: value.strip() for name, value in headers.items()}


Url = Annotated[str, trimmed(2048)]
Headers = Annotated[dict[str, str], Field(max_length=20), AfterValidator(_check_headers)]


class BaseRunner(Model):
    @property
    def urls(self) -> dict[str, str]:
        """The addresses that it calls, by field."""
        return {}

    @property
    def repeatable(self) -> bool:
        """Whether a run that may already have arrived can safely be tried again."""
        return False

    def masked(self) -> Self:
        """Without its credentials."""
        return self

    def keeping_credentials(self, old: Any) -> Self:
        """With those credentials of `old` that were left out or masked, if the address stays."""
        return self


class WebhookRunner(BaseRunner):
    kind: Literal["webhook"]
    url: Url
    headers: Headers = Field(default={})
    body: Annotated[
        JsonValue, AfterValidator(json_within(16_384)), AfterValidator(check_template)
    ] = None
    output_path: Name | None = None
    completion: Literal["callback", "accepted"] = "callback"
    idempotent: StrictBool = False

    @property
    def urls(self) -> dict[str, str]:
        return {"url": self.url}

    @property
    def repeatable(self) -> bool:
        return self.idempotent

    def masked(self) -> Self:
        return self.but(headers=dict.fromkeys(self.headers, MASK))

    def keeping_credentials(self, old: Any) -> Self:
        known = old.headers if isinstance(old, WebhookRunner) and old.url == self.url else {}
        if "headers" not in self.model_fields_set:
            return self.but(headers=known)
        return self.but(headers=unmasked(self.headers, known))


class EchoRunner(BaseRunner):
    kind: Literal["echo"]

    @property
    def repeatable(self) -> bool:
        return True


Runner = Annotated[WebhookRunner | EchoRunner, Field(discriminator="kind")]


def unmasked(given: dict[str, str], known: dict[str, str]) -> dict[str, str]:
    """Put back the values that a caller read as masks and returned unchanged."""
    if lost := [name for name, value in given.items() if value == MASK and name not in known]:
        raise Invalid(
            f"runner: A new address does not inherit credentials. Give {lost[0]} again.",
            field="runner",
        )
    return {name: known[name] if value == MASK else value for name, value in given.items()}
