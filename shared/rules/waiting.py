"""What people are told of a run that waits. The command line loads this, so it imports nothing."""


def told_as(outcome: str, run_status: str | None) -> str:
    """The calendar gives such a run the outcome `running`, which would mislead a person."""
    waits = outcome == "running" and run_status in ("queued", "waiting_for_approval")
    return str(run_status) if waits else outcome
