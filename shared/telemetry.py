"""Logs and metrics.

A log line holds ids and names from closed lists, never what a user or an agent wrote. An error in
the log is a fault of ours and pages the operator, so an agent's failure is never logged as one.
"""

import logging
import os
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal, NamedTuple

from aws_lambda_powertools import Logger
from aws_lambda_powertools.metrics import EphemeralMetrics, MetricUnit
from botocore.exceptions import ClientError
from pydantic import ValidationError

NAMESPACE = "Routines"
# Ten in all, which is what CloudWatch's free tier covers.
Count = Literal[
    "Ticks",
    "Claims",
    "BusySkips",
    "Recoveries",
    "RunsSucceeded",
    "RunsFailed",
    "RunsNotRun",
    "InternalErrors",
]
Duration = Literal["Lateness", "BacklogAge"]


class Total(NamedTuple):
    samples: int = 0
    sum: float = 0
    most: float = 0


class _Sample(NamedTuple):
    name: str
    unit: MetricUnit
    value: float
    taken: float


_GATHER_SECONDS = 2
logger = Logger(service=os.environ.get("AWS_LAMBDA_FUNCTION_NAME", "routines"))
calls = logging.getLogger(f"{logger.name}.calls")
"""A line for each wake-up, which is worth showing when no other information is."""
_measured: ContextVar[list[_Sample]] = ContextVar("measured")
_totals: dict[str, Total] = {}
_lock = threading.Lock()


def count(name: Count, value: int = 1) -> None:
    if value:
        _note(name, MetricUnit.Count, value)


def measure(name: Duration, milliseconds: float) -> None:
    _note(name, MetricUnit.Milliseconds, milliseconds)


@contextmanager
def publishing_metrics() -> Iterator[None]:
    """The span of one invocation."""
    token = _measured.set([])
    try:
        yield
    finally:
        publish_metrics()
        _measured.reset(token)


def publish_metrics() -> None:
    """Write what this invocation has measured so far to its log, as embedded metrics."""
    if not (measured := _measured.get([])):
        return
    stack = os.environ.get("ROUTINES_STACK") or "local"
    metrics = EphemeralMetrics(namespace=NAMESPACE)
    metrics.add_dimension("Stack", stack)
    with _lock:
        while measured:
            name, unit, value, _ = measured.pop()
            metrics.add_metric(name, unit, value)
            total = _totals.get(name, Total())
            _totals[name] = Total(total.samples + 1, total.sum + value, max(total.most, value))
        if metrics.metric_set:
            metrics.flush_metrics()


def totals() -> dict[str, Total]:
    """All that this process has published. On one machine, that is the whole deployment's."""
    with _lock:
        return dict(_totals)


def without_messages(record: logging.LogRecord) -> bool:
    """A filter that keeps an exception's trace but not its message, which may quote data."""
    if record.exc_info and (error := record.exc_info[1]):
        record.exc_info, record.exc_text = None, _trace(error)
        vars(record).update(exception=record.exc_text, exception_name=type(error).__name__)
    return True


def _note(name: str, unit: MetricUnit, value: float) -> None:
    """A long invocation publishes as it goes, so that a crash loses little."""
    measured, now = _measured.get([]), time.monotonic()
    measured.append(_Sample(name, unit, value, now))
    if any(now - oldest.taken > _GATHER_SECONDS for oldest in measured[:1]):
        publish_metrics()


def _counting_errors(record: logging.LogRecord) -> bool:
    if record.levelno >= logging.ERROR:
        count("InternalErrors")
    return True


def _trace(error: BaseException, depth: int = 0) -> str:
    inner = error.exceptions[0] if isinstance(error, BaseExceptionGroup) else None
    cause = inner or error.__cause__ or error.__context__
    before = f"{_trace(cause, depth + 1)}\nwhich led to\n" if cause and depth < 5 else ""
    frames = "".join(traceback.format_tb(error.__traceback__))
    return f"{before}{frames}{type(error).__name__}: {_safe_to_say(error)}".removesuffix(": ")


def _safe_to_say(error: BaseException) -> str:
    match error:
        case ClientError():
            return f"{error.operation_name}: {error.response.get('Error', {}).get('Code')}"
        case ValidationError():
            return f"{error.title}: {[(each['loc'][:1], each['type']) for each in error.errors()]}"
        case OSError(errno=int(number)):
            return os.strerror(number)
        case ImportError() | NameError() | AttributeError():
            return error.name or ""
    return ""


logger.addFilter(without_messages)
logger.addFilter(_counting_errors)
