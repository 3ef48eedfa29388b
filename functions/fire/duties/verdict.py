"""A routine has come to need repair, or has been repaired."""

from shared.engine.repair_notices import tell_verdict as perform

__all__ = ["perform"]
