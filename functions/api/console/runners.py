"""A runner, from the fields of `connect/runner.html`."""

from functions.api.console.forms import Form

_FIELDS = {
    "webhook": {"url": "url"},
    "model": {"model": "model", "api_key": "api_key", "base_url": "base_url"},
    "lambda": {"arn": "lambda_arn"},
    "agentcore": {"arn": "agentcore_arn"},
}
"""For each kind, the form's name for each of its fields."""


def form_names(kind: str) -> dict[str, str]:
    return _FIELDS.get(kind, {})


def runner_of(form: Form) -> dict[str, str]:
    names = form_names(form["kind"])
    given = {field: text for field, name in names.items() if (text := form.text(name))}
    return {"kind": form["kind"], **given}


def runner_aliases(form: Form) -> dict[str, str]:
    """A refusal names a runner's field with or without the runner's kind."""
    names = form_names(form["kind"])
    starts = ("runner", f"runner.{form['kind']}")
    within = {f"{start}.{field}": name for start in starts for field, name in names.items()}
    return within | {"runner": next(iter(names.values()), "kind")}
