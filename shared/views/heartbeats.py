"""A heartbeat, and where it overlaps its agent's routines, as callers see them."""

from shared.rules.model import Model
from shared.views.schedules import Schedule


class Duty(Model):
    score: float
    terms: tuple[str, ...]


class Overlap(Model):
    heartbeat_id: str
    schedule_id: str
    agent_id: str
    name: str
    """The routine's."""
    coincidences: int | None
    """How often the two fire in the same minute in the next 7 days, if often enough to warn."""
    duty: Duty | None
    """How alike the instruction and the agent's own are, if enough to warn."""
    detail: str


class Heartbeat(Schedule):
    overlaps: list[Overlap]
    crowding: str | None
    """A warning, if it beats more often than every 15 minutes beside other routines."""
