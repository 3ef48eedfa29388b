"""`routines doctor`."""

import json
from typing import Any

from typer import Exit, Typer

from infra.cli.options import JsonOption

app = Typer()
_IN_MILLISECONDS = ("Lateness", "BacklogAge")


@app.command()
def doctor(as_json: JsonOption = False) -> None:
    """Check that a deployment is waking its agents on time. Exits with 1 if it is not."""
    from infra.cli.checkup import examine
    from infra.cli.client import connect

    client, findings = connect(), []
    for finding in examine(client):
        findings.append(finding)
        if not as_json:
            print(f"{finding.verdict:<9}{finding.check:<13}{finding.detail}", flush=True)
    metrics = client.get("/api/status")["metrics"]
    if as_json:
        print(json.dumps({"checks": [each._asdict() for each in findings], "metrics": metrics}))
    elif metrics:
        print("\nSince the server started:")
        for name, total in sorted(metrics.items()):
            print(f"  {name:<20}{_summed_up(name, total)}")
    if any(finding.verdict == "failed" for finding in findings):
        raise Exit(1)


def _summed_up(name: str, total: dict[str, Any]) -> str:
    if name in _IN_MILLISECONDS:
        return f"{total['sum'] / total['samples']:,.0f} ms on average, {total['most']:,.0f} at most"
    return f"{total['sum']:,.0f}"
