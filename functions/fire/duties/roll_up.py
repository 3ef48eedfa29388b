"""An hour of rolled-up announcements has ended."""

from shared.engine.roll_ups import summarise_if_due as perform

__all__ = ["perform"]
