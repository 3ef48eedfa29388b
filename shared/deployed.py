"""The runtime inside Lambda."""

import os
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import cache
from typing import Any, Protocol

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from shared.clock import Clock
from shared.rules.errors import Unavailable
from shared.runtime import FireEvent, Runtime
from shared.settings import Settings
from shared.store.dynamo import THREADS, DynamoTable
from shared.store.store import Store
from shared.vault import Vault

_SECRET_MAX_AGE = 60
_CONFIG = Config(
    connect_timeout=2,
    read_timeout=5,
    retries={"mode": "standard", "max_attempts": 4},
    max_pool_connections=THREADS,
)


class Context(Protocol):
    def get_remaining_time_in_millis(self) -> int: ...


@cache
def runtime() -> Runtime:
    clock = Clock()
    return Runtime(
        store=Store(DynamoTable(client("dynamodb"), os.environ["ROUTINES_TABLE"]), clock.now),
        clock=clock,
        settings=Settings.from_environment(os.environ),
        vault=Vault(_secret("ROUTINES_SEALING_KEY"), _secret("ROUTINES_TOKEN")),
        invoke_fire=_invoke_fire,
    )


def deadline(context: Context) -> datetime:
    return runtime().clock.now() + timedelta(milliseconds=context.get_remaining_time_in_millis())


@cache
def client(service: Any) -> Any:
    # A session of its own, since threads may ask at once and boto3's default one is not safe.
    return boto3.Session().client(service, config=_CONFIG)


def _invoke_fire(event: FireEvent) -> None:
    try:
        client("lambda").invoke(
            FunctionName=os.environ["ROUTINES_FIRE_FUNCTION"],
            InvocationType="Event",
            Payload=event.model_dump_json(exclude_defaults=True),
        )
    except (BotoCoreError, ClientError) as error:
        raise Unavailable("The fire function could not be invoked.") from error


def _secret(variable: str) -> Callable[[], str]:
    """The variable itself, as under `sam local`, or the secret that `<variable>_SECRET` names."""

    def read() -> str:
        if value := os.environ.get(variable):
            return value
        return str(_secrets().get(os.environ[f"{variable}_SECRET"], max_age=_SECRET_MAX_AGE))

    return read


@cache
def _secrets() -> Any:
    # The ticker reads no secret, and should not pay for this import.
    from aws_lambda_powertools.utilities.parameters import SecretsProvider

    return SecretsProvider(boto3_client=client("secretsmanager"))
