"""What differs from one deployment to the next."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Annotated, Self

from pydantic import Field

from shared.rules.addresses import Reach
from shared.rules.model import Model


class Settings(Model):
    """Each is read from the variable `ROUTINES_` and its name in capitals."""

    public_url: str = ""
    """Where agents call back."""
    retention_days: Annotated[int, Field(ge=1, le=3650)] = 92
    reach: Reach = "public"

    @classmethod
    def from_environment(cls, environment: Mapping[str, str], **defaults: object) -> Self:
        found = {name: environment.get(f"ROUTINES_{name.upper()}") for name in cls.model_fields}
        return cls.parse(defaults | {name: value for name, value in found.items() if value})

    @property
    def retention(self) -> timedelta:
        return timedelta(days=self.retention_days)

    @property
    def history(self) -> timedelta:
        """How long eras and daily counts are kept. They are small, and outlast the runs."""
        return max(self.retention, timedelta(days=400))

    def url(self, path: str) -> str:
        return self.public_url.rstrip("/") + path
