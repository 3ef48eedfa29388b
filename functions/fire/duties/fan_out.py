"""An event was accepted, and not all of its runs were queued."""

from shared.engine.events import fan_out as perform

__all__ = ["perform"]
