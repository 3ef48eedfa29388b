"""The words for what becomes of a run, and the rule for trying again."""

from datetime import timedelta
from enum import StrEnum

from shared.rules.model import Count, Model

LEASE = timedelta(seconds=30)
LONGEST_WAIT = timedelta(minutes=14)
"""For an answer on an open connection: a Lambda lives 15 minutes."""
MOST_ATTEMPTS = 3
MOST_INTERRUPTIONS = 20


class Status(StrEnum):
    QUEUED = "queued"
    STARTING = "starting"
    RUNNING = "running"
    WAITING_FOR_APPROVAL = "waiting_for_approval"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    SKIPPED = "skipped"
    CANCELLED = "cancelled"

    @property
    def finished(self) -> bool:
        return self in _FINISHED


_FINISHED = frozenset({Status.SUCCEEDED, Status.FAILED, Status.SKIPPED, Status.CANCELLED})


class Trigger(StrEnum):
    SCHEDULE = "schedule"
    RECOVERY = "recovery"
    EVENT = "event"
    MANUAL = "manual"
    CHAT = "chat"
    RESUME = "resume"
    TEST = "test"

    @property
    def has_slot(self) -> bool:
        return self in (Trigger.SCHEDULE, Trigger.RECOVERY)

    @property
    def unattended(self) -> bool:
        """Nobody asked for this run just now, so a pause or the guild switch stops it."""
        return self.has_slot or self is Trigger.EVENT


class Reason(StrEnum):
    # Failed
    AGENT_ERROR = "agent-error"
    UNREACHABLE = "unreachable"
    ADDRESS_REFUSED = "address-refused"
    OVERLOADED = "overloaded"
    OUTCOME_UNKNOWN = "outcome-unknown"
    TIME_LIMIT = "time-limit"
    BAD_REPLY = "bad-reply"
    PROVIDER_ERROR = "provider-error"
    USAGE_LIMIT = "usage-limit"
    HOOK_FAILED = "hook-failed"
    APPROVAL_EXPIRED = "approval-expired"
    INTERNAL_ERROR = "internal-error"
    # Skipped
    MISSED = "missed"
    BUDGET = "budget"
    HOOK = "hook"
    NEEDS_REPAIR = "needs-repair"
    AWAITING_APPROVAL = "awaiting-approval"
    AGENT_ARCHIVED = "agent-archived"
    # Cancelled
    PAUSED = "paused"
    GUILD_OFF = "guild-off"
    DELETED = "deleted"
    CANCELLED = "cancelled"


class Usage(Model):
    input_tokens: Count | None = None
    output_tokens: Count | None = None


def usage_of_both(first: Usage | None, second: Usage | None) -> Usage | None:
    if not first or not second:
        return first or second
    counts = {name: (count, getattr(second, name)) for name, count in first}
    return Usage(
        **{name: (a or 0) + (b or 0) for name, (a, b) in counts.items() if (a, b) != (None, None)}
    )


def cost_of_both(first: float | None, second: float | None) -> float | None:
    return first if second is None else round((first or 0) + second, 10)


def back_off(failures: int, asked: timedelta | None) -> timedelta | None:
    """How long to wait after this many failed attempts, or None when they are used up."""
    if failures >= MOST_ATTEMPTS:
        return None
    return max(timedelta(seconds=2 * 4 ** (failures - 1)), asked or timedelta())
