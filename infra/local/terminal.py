"""The log, for a person at a terminal: a line for each wake-up, and whatever goes wrong."""

import logging
import os

from aiohttp.http import HttpProcessingError
from aiohttp.log import server_logger

from shared.telemetry import calls, logger


def log_for_people() -> None:
    os.environ["POWERTOOLS_METRICS_DISABLED"] = "true"
    logger.setLevel(logging.WARNING)
    calls.setLevel(logging.INFO)
    logger.registered_handler.setFormatter(_Lines())
    server_logger.addFilter(_is_our_fault)


def _is_our_fault(record: logging.LogRecord) -> bool:
    """The complaint about malformed HTTP quotes the line at fault, which may hold a token."""
    return not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError))


class _Lines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        clock = self.formatTime(record, "%H:%M:%S")
        if record.name != calls.name:
            return f"{clock}  {super().format(record)}"
        facts = vars(record)
        agent = "".join(filter(str.isprintable, facts["agent"] or ""))
        reason = f" ({facts['reason']})" if facts["reason"] else ""
        late = f", {facts['late_ms']} ms after its time" if facts["late_ms"] is not None else ""
        return f"{clock}  Wake-up for {agent}: {facts['status']}{reason}{late}  {facts['run_id']}"
