"""A runner, from the options of `routines agents add` and `edit`."""

from infra.cli.inputs import Fields, secret
from shared.rules.errors import Invalid


def chosen_runner(
    old: Fields | None,
    webhook: str | None,
    model: str | None,
    arn: str | None,
    *,
    pull: bool,
    echo: bool,
) -> Fields | None:
    """One of the same kind keeps its other settings. Its credentials are left to the server."""
    choices: list[tuple[object, Fields]] = [
        (webhook, {"kind": "webhook", "url": webhook}),
        (model, {"kind": "model", "model": model}),
        (
            arn,
            {"kind": "agentcore" if ":bedrock-agentcore:" in (arn or "") else "lambda", "arn": arn},
        ),
        (pull, {"kind": "pull"}),
        (echo, {"kind": "echo"}),
    ]
    chosen = [runner for asked, runner in choices if asked]
    if len(chosen) > 1:
        raise Invalid("Give only one of --webhook, --model, --arn, --pull and --echo.")
    if not chosen or not old or old["kind"] != chosen[0]["kind"]:
        return chosen[0] if chosen else None
    return {name: old[name] for name in old.keys() - {"headers", "api_key"}} | chosen[0]


def with_credentials(
    runner: Fields | None, headers: list[str] | None, api_key: str | None
) -> Fields | None:
    kind = runner and runner["kind"]
    if headers and kind != "webhook":
        raise Invalid("--header is for an agent with a --webhook.")
    if api_key and kind != "model":
        raise Invalid("--api-key is for an agent with a --model.")
    if not runner:
        return None
    for header in headers or ():
        name, colon, value = (part.strip() for part in header.partition(":"))
        others = {k: v for k, v in runner.get("headers", {}).items() if k.lower() != name.lower()}
        runner = runner | {"headers": others | {name: secret(value if colon else None, name)}}
    return runner | {"api_key": secret(api_key, "The API key")} if api_key else runner
