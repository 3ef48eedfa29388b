"""A routine was paused for its failures, and the log does not say so yet."""

from shared.operations.follow_ups import log_late_changes as perform

__all__ = ["perform"]
