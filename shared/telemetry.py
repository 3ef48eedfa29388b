"""Logs and metrics."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from aws_lambda_powertools import Logger
from aws_lambda_powertools.metrics import EphemeralMetrics, MetricUnit

logger = Logger(service="routines")
_measured: ContextVar[list[tuple[str, MetricUnit, float]]] = ContextVar("measured")


def count(name: str, value: int = 1) -> None:
    if value:
        _measured.get([]).append((name, MetricUnit.Count, value))


def measure(name: str, milliseconds: float) -> None:
    _measured.get([]).append((name, MetricUnit.Milliseconds, milliseconds))


@contextmanager
def publishing_metrics() -> Iterator[None]:
    """Write what one invocation measured to its log, in CloudWatch's embedded format."""
    measured: list[tuple[str, MetricUnit, float]] = []
    _measured.set(measured)
    try:
        yield
    finally:
        metrics = EphemeralMetrics(namespace="Routines")
        for name, unit, value in measured:
            metrics.add_metric(name, unit, value)
        if metrics.metric_set:
            metrics.flush_metrics()
