"""The secrets that people put in an address or a request's body, where nothing seals them.

n8n, Zapier and Make take a webhook's path as its key, and no shape tells such a path from a
harmless one. So only what is known to be harmless is kept.
"""

import re
from collections.abc import Iterator
from typing import Any

from shared.rules.runners import MASK, RequestRunner, Runner

_ADDRESS = re.compile(r"([^/?#]*//)?([^/?#]*)([^?#]*)(.*)", re.DOTALL)
_COMMON_PATH = re.compile(
    r"(?:/(?:v\d(?:beta)?|api|agents?|chat|finalize|hooks?|invocations|invoke|mcp|openai|prepare"
    r"|routines?|runs?|sse|wake|webhooks?))*/?"
)
# As Pipedream's and a Lambda function URL's are.
_RANDOM_LABEL = re.compile(r"^(?=[a-z]*\d)[a-z\d]{14,}(?=\.)", re.IGNORECASE)
_SECRET_KEY = re.compile(
    r"(api|access)[-_]?key|^key$|auth(?!or$)|passw|secret|token$", re.IGNORECASE
)


def without_secrets(block: Any, spare: re.Pattern[str] | None = None) -> Any:
    """A runner or a lifecycle as JSON, with masks. A value that `spare` is found in is left."""

    def masked(value: Any, name: str, in_body: bool) -> Any:
        if isinstance(value, dict):
            within = in_body or name == "body"
            return {key: masked(inner, key, within) for key, inner in value.items()}
        if (
            not isinstance(value, str)
            or (in_body and "{{" in value)
            or (spare and spare.search(value))
        ):
            return value
        if in_body and _SECRET_KEY.search(name):
            return MASK
        return _address(value) if name.endswith("url") else value

    return masked(block, "", False)


def still_masked(runner: Runner) -> list[str]:
    """The fields that an export masked, and that have not been entered again."""
    body = runner.body if isinstance(runner, RequestRunner) else None
    return [name for name, url in runner.urls.items() if MASK in url] + list(_masks("body", body))


def _masks(name: str, value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _masks(f"{name}.{key}", inner)
    elif isinstance(value, str) and MASK in value:
        yield name


def _address(url: str) -> str:
    scheme, host, path, rest = _ADDRESS.findall(url)[0]
    path = path if _COMMON_PATH.fullmatch(path) else f"/{MASK}"
    return f"{scheme}{_RANDOM_LABEL.sub(MASK, host)}{path}{rest and '?' + MASK}"
