"""What differs from one deployment to the next."""

import re
from collections.abc import Mapping
from datetime import timedelta
from fnmatch import fnmatchcase
from typing import Annotated, Self

from pydantic import BeforeValidator, Field

from shared.rules.addresses import Reach
from shared.rules.model import Model

_GEOGRAPHY = re.compile(r"^(global|us|us-gov|eu|apac|jp|au|ca)\.")


def _entries(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


Patterns = Annotated[tuple[str, ...], BeforeValidator(_entries)]
"""Separated by commas, with `*` and `?` as in an IAM policy."""


class Settings(Model):
    """Each is read from the variable `ROUTINES_` and its name in capitals."""

    public_url: str = ""
    """Where agents call back."""
    retention_days: Annotated[int, Field(ge=1, le=3650)] = 92
    reach: Reach = "public"
    stack: str | None = None
    """The name of the stack on AWS. None on one machine."""
    allowed_models: Patterns = ("*",)
    """Bedrock's foundation model ids. The stack's parameter is AllowedModels."""
    allowed_targets: Patterns = ()
    """ARNs of Lambda functions and AgentCore runtimes. The stack's parameter is AllowedTargets."""
    attention_topic: str | None = None
    """The SNS topic for the attention items of a guild that has no channel."""
    fire_queue: str | None = None
    """The SQS queue that work for fire goes through, on an account that cannot reserve."""
    fire_cap: Annotated[int, Field(ge=0)] = 0
    """How many invocations that queue runs at once."""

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

    def allows_model(self, model_id: str) -> bool:
        """An inference profile, such as `us.amazon.nova-pro-v1:0`, goes by its foundation model."""
        model = _GEOGRAPHY.sub("", model_id.rpartition("/")[2])
        return any(fnmatchcase(model, pattern) for pattern in self.allowed_models)

    def allows_target(self, arn: str) -> bool:
        """As in IAM, a function's entry does not cover its aliases unless it ends in `*`."""
        listed = any(fnmatchcase(arn, pattern) for pattern in self.allowed_targets)
        return listed and not self.is_own_function(arn)

    def is_own_function(self, arn: str) -> bool:
        name = arn.partition(":function:")[2].partition(":")[0]
        return name in {f"{self.stack}-{part}" for part in ("api", "ticker", "fire") if self.stack}
