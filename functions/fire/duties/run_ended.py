"""A run has ended, in a guild where other routines may follow it."""

from shared.engine.events import offer_outcome as perform

__all__ = ["perform"]
