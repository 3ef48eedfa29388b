"""A run's lease has lapsed, or its retry or deadline has come."""

from shared.engine.recovery import recover_if_due as perform

__all__ = ["perform"]
