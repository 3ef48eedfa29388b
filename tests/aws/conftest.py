import io
import json

import boto3
import pytest

from shared import deployed
from shared.telemetry import logger
from tests.support.deployment import make_resources
from tests.support.tables import moto_table


@pytest.fixture
def log():
    """A function that gives the lines logged so far."""
    out = io.StringIO()
    before = logger.registered_handler.stream
    logger.registered_handler.stream = out
    yield lambda: [json.loads(line) for line in out.getvalue().splitlines()]
    logger.registered_handler.stream = before


@pytest.fixture
def in_lambda(monkeypatch):
    """A function that makes a stack's resources in moto, and gives this process its variables."""

    def forget():
        for each in vars(deployed).values():
            getattr(each, "cache_clear", lambda: None)()

    def enter(**parameters):
        stack = make_resources(boto3.client, "routines", **parameters)
        for name, value in stack.environment("api").items():
            monkeypatch.setenv(name, value)
        return stack

    forget()
    with moto_table():
        yield enter
    forget()
