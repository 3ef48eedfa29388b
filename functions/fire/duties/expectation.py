"""A routine may have gone too long without a success."""

from shared.engine.expectations import report_if_overdue as perform

__all__ = ["perform"]
