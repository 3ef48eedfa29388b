"""The runtime inside Lambda."""

import gc
import json
import logging
import os
import threading
from datetime import datetime, timedelta
from functools import cache, lru_cache
from typing import Any, Protocol

from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from botocore.session import Session

from shared.clock import Clock
from shared.rules.errors import Unavailable
from shared.runtime import FireEvent, Runtime
from shared.settings import Settings
from shared.store.dynamo import THREADS, DynamoTable
from shared.store.store import Store
from shared.telemetry import without_messages
from shared.vault import Vault

_TOKEN_SECONDS = 60
"""How long a rotated admin token may still be taken."""
_CONFIG = Config(
    connect_timeout=2,
    read_timeout=5,
    retries={"mode": "standard", "total_max_attempts": 4},
    max_pool_connections=THREADS,
)
_session_lock = threading.Lock()


class Context(Protocol):
    def get_remaining_time_in_millis(self) -> int: ...


@cache
def runtime() -> Runtime:
    for handler in logging.getLogger().handlers:
        handler.addFilter(without_messages)
    clock = Clock()
    return Runtime(
        store=Store(DynamoTable(client("dynamodb"), os.environ["ROUTINES_TABLE"]), clock.now),
        clock=clock,
        settings=Settings.from_environment(os.environ),
        vault=Vault(sealing_key, _admin_token),
        invoke_fire=_invoke_fire,
    )


def prepare_if_in_lambda(*, invokes_fire: bool = False) -> None:
    """Make the clients during init, when a function of any size has a whole CPU."""
    if "AWS_LAMBDA_RUNTIME_API" in os.environ:
        queue = runtime().settings.fire_queue
        if invokes_fire:
            client("sqs" if queue else "lambda")
        # What init has made lives as long as the process, so no collection need look at it.
        gc.freeze()
        gc.enable()


def deadline(context: Context) -> datetime:
    return runtime().clock.now() + timedelta(milliseconds=context.get_remaining_time_in_millis())


@cache
def client(service: Any) -> Any:
    # A session is not safe for threads, though its clients are.
    with _session_lock:
        return _session().create_client(service, config=_CONFIG)


@cache
def sealing_key() -> str:
    return _secret(os.environ["ROUTINES_SEALING_KEY_SECRET"])


def fire_payload(event: dict[str, Any]) -> object:
    """What was sent to fire, directly or through the queue, which delivers one at a time."""
    if "Records" not in event:
        return event
    [message] = event["Records"]
    return json.loads(message["body"])


@cache
def _session() -> Session:
    # botocore's own, since boto3 adds only imports to a plain client.
    return Session()


def _invoke_fire(event: FireEvent) -> None:
    payload = event.model_dump_json(exclude_defaults=True)
    try:
        if queue := runtime().settings.fire_queue:
            client("sqs").send_message(QueueUrl=queue, MessageBody=payload)
        else:
            name = os.environ["ROUTINES_FIRE_FUNCTION"]
            client("lambda").invoke(FunctionName=name, InvocationType="Event", Payload=payload)
    except (BotoCoreError, ClientError) as error:
        raise Unavailable("The fire function could not be invoked.") from error


def _admin_token() -> str:
    return _admin_token_in(int(runtime().clock.now().timestamp()) // _TOKEN_SECONDS)


@lru_cache(maxsize=1)
def _admin_token_in(minute: int) -> str:
    return _secret(os.environ["ROUTINES_TOKEN_SECRET"])


def _secret(secret_id: str) -> str:
    try:
        return str(client("secretsmanager").get_secret_value(SecretId=secret_id)["SecretString"])
    except (BotoCoreError, ClientError) as error:
        raise Unavailable("Secrets Manager did not answer. Try again in a moment.") from error
