"""How each kind of agent is reached."""

import re
from typing import Annotated, Any, Literal, Self, cast, get_args

from pydantic import AfterValidator, Field, JsonValue, StrictBool, model_validator

from shared.rules.errors import Invalid
from shared.rules.model import Model, Name, json_within, trimmed
from shared.rules.templates import check_template

MASK = "********"
Provider = Literal["anthropic", "bedrock", "openai"]
_REGION = r"[a-z]{2,4}(-[a-z]+)+-\d"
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


def _shaped(pattern: str, cure: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text.strip(), re.ASCII):
            raise ValueError(cure)
        return text.strip()

    return AfterValidator(check)


Url = Annotated[str, trimmed(2048)]
Headers = Annotated[dict[str, str], Field(max_length=20), AfterValidator(_check_headers)]
ServerName = Annotated[
    str, _shaped(r"(?!.*(__|_$))[A-Za-z][\w-]{0,23}", "Use up to 24 letters, digits and hyphens")
]


class BaseRunner(Model):
    @property
    def urls(self) -> dict[str, str]:
        """The addresses that it calls, by field."""
        return {}

    @property
    def repeatable(self) -> bool:
        """Whether a run that may already have arrived can safely be tried again."""
        return False

    @property
    def credentials(self) -> list[str]:
        """The secrets that it sends, which an answer may repeat."""
        return []

    def masked(self) -> Self:
        """Without its credentials."""
        return self

    def keeping_credentials(self, old: Any) -> Self:
        """With those credentials of `old` that were left out or masked, if the address stays."""
        return self


class RequestRunner(BaseRunner):
    """Is sent the wake-up request, and answers it."""

    body: Annotated[
        JsonValue, AfterValidator(json_within(16_384)), AfterValidator(check_template)
    ] = None
    output_path: Name | None = None
    completion: Literal["callback", "accepted"] = "callback"
    idempotent: StrictBool = False

    @property
    def repeatable(self) -> bool:
        return self.idempotent


class Addressed(BaseRunner):
    url: Url
    headers: Headers = Field(default={})

    @property
    def urls(self) -> dict[str, str]:
        return {"url": self.url}

    @property
    def credentials(self) -> list[str]:
        harmless = ("content-", "accept", "user-agent")
        return [
            value.rpartition(" ")[2]
            for name, value in self.headers.items()
            if not name.lower().startswith(harmless)
        ]

    def masked(self) -> Self:
        return self.but(headers=dict.fromkeys(self.headers, MASK))

    def keeping_credentials(self, old: Any) -> Self:
        known = old.headers if isinstance(old, Addressed) and old.url == self.url else {}
        if "headers" not in self.model_fields_set:
            return self.but(headers=known)
        return self.but(headers=unmasked(self.headers, known))


class WebhookRunner(RequestRunner, Addressed):
    kind: Literal["webhook"]


class LambdaRunner(RequestRunner):
    kind: Literal["lambda"]
    arn: Annotated[
        str,
        _shaped(
            rf"arn:aws[a-z-]{{0,20}}:lambda:{_REGION}:\d{{12}}:function:[\w-]{{1,64}}"
            r"(:[\w$.-]{1,128})?",
            "Give an ARN such as arn:aws:lambda:us-east-1:123456789012:function:my-agent",
        ),
    ]


class AgentCoreRunner(RequestRunner):
    kind: Literal["agentcore"]
    arn: Annotated[
        str,
        _shaped(
            rf"arn:aws[a-z-]{{0,20}}:bedrock-agentcore:{_REGION}:\d{{12}}:runtime/[\w-]{{1,100}}",
            "Give an ARN such as arn:aws:bedrock-agentcore:us-east-1:123456789012:runtime/agent-id",
        ),
    ]


class PullRunner(BaseRunner):
    kind: Literal["pull"]


class McpServer(Addressed):
    pass


class ModelRunner(BaseRunner):
    kind: Literal["model"]
    model: Name
    """`anthropic:NAME`, `openai:NAME`, `bedrock:ID`, or a name that `base_url` knows."""
    base_url: Url | None = None
    api_key: (
        Annotated[str, _shaped(r"[\x21-\x7e]{1,4096}", "Give the key alone, with no spaces")] | None
    ) = None
    region: Annotated[str, _shaped(_REGION, "Give a region such as us-east-1")] | None = None
    mcp_servers: Annotated[dict[ServerName, McpServer], Field(max_length=10)] = Field(default={})
    max_steps: Annotated[int, Field(strict=True, ge=1, le=500)] = 25
    """Requests to the model in one run."""
    max_tokens: Annotated[int, Field(strict=True, ge=1, le=10**8)] = 500_000
    """Read and written in one run."""
    max_output_tokens: Annotated[int, Field(strict=True, ge=1, le=128_000)] = 4096
    """Written in one step."""
    step_timeout: Annotated[int, Field(strict=True, ge=1, le=780)] = 300
    """Seconds for one request to the model, or one tool call."""

    @model_validator(mode="after")
    def _check_provider(self) -> Self:
        provider, name = split_model(self.model)
        if not name or not (provider or self.base_url):
            raise ValueError(
                "Give the model as anthropic:NAME, openai:NAME or bedrock:ID, "
                "or add the base_url of an OpenAI-compatible server"
            )
        # A request to Bedrock is signed with the deployment's own credentials.
        if provider == "bedrock" and (self.base_url or self.api_key):
            raise ValueError("Bedrock is called with the AWS role. Remove base_url and api_key")
        if provider != "bedrock" and self.region:
            raise ValueError("Only Bedrock has a region. Remove it")
        return self

    @property
    def provider(self) -> Provider | None:
        """None for an OpenAI-compatible server."""
        return split_model(self.model)[0]

    @property
    def urls(self) -> dict[str, str]:
        servers = {f"mcp_servers.{name}.url": each.url for name, each in self.mcp_servers.items()}
        return servers | ({"base_url": self.base_url} if self.base_url else {})

    @property
    def repeatable(self) -> bool:
        """It goes on from its transcript, which shows any tool call that must not be repeated."""
        return True

    @property
    def credentials(self) -> list[str]:
        headers = [value for server in self.mcp_servers.values() for value in server.credentials]
        return [self.api_key, *headers] if self.api_key else headers

    def masked(self) -> Self:
        servers = {name: server.masked() for name, server in self.mcp_servers.items()}
        return self.but(api_key=self.api_key and MASK, mcp_servers=servers)

    def keeping_credentials(self, old: Any) -> Self:
        was = old if isinstance(old, ModelRunner) else None
        same = was is not None and (was.provider, was.base_url) == (self.provider, self.base_url)
        known = {"api_key": was.api_key} if was and same and was.api_key else {}
        given = {"api_key": self.api_key} if self.api_key else {}
        keys = unmasked(given, known) if "api_key" in self.model_fields_set else known
        servers = {
            name: server.keeping_credentials(was and was.mcp_servers.get(name))
            for name, server in self.mcp_servers.items()
        }
        return self.but(api_key=keys.get("api_key"), mcp_servers=servers)


class EchoRunner(BaseRunner):
    kind: Literal["echo"]

    @property
    def repeatable(self) -> bool:
        return True


TargetRunner = LambdaRunner | AgentCoreRunner
Runner = Annotated[
    WebhookRunner | PullRunner | ModelRunner | LambdaRunner | AgentCoreRunner | EchoRunner,
    Field(discriminator="kind"),
]


def split_model(model: str) -> tuple[Provider | None, str]:
    """A colon alone marks no provider: Ollama's names and Bedrock's ids have one of their own."""
    prefix, colon, name = model.partition(":")
    if colon and prefix.lower() in get_args(Provider):
        return cast("Provider", prefix.lower()), name.strip()
    return None, model


def unmasked(given: dict[str, str], known: dict[str, str]) -> dict[str, str]:
    """Put back the values that a caller read as masks and returned unchanged."""
    if lost := [name for name, value in given.items() if value == MASK and name not in known]:
        raise Invalid(
            f"runner: A new address does not inherit credentials. Give {lost[0]} again.",
            field="runner",
        )
    return {name: known[name] if value == MASK else value for name, value in given.items()}
