"""What EventBridge and Lambda do for the ticker and the fire function, done with threads."""

import gc
import threading
import time
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any

from functions.fire import handler as fire
from functions.ticker import handler as ticker
from shared.clock import Clock
from shared.runtime import FireEvent, Runtime
from shared.settings import Settings
from shared.store.sqlite import SqliteTable
from shared.store.store import Store
from shared.telemetry import logger
from shared.turns import OneAtATime
from shared.vault import Vault

TICK = timedelta(minutes=1)
_TICKER_LIFE = timedelta(seconds=150)
_FIRE_LIFE = timedelta(seconds=900)
_EXPIRED_A_TURN = 500
_RULE_EVENT = {"source": "aws.events", "detail-type": "Scheduled Event", "detail": {}}

Handle = Callable[[Runtime, Any, datetime], None]


class LocalFunctions:
    def __init__(self, table: SqliteTable, settings: Settings, vault: Vault) -> None:
        clock = Clock()
        self.rt = Runtime(
            Store(table, clock.now),
            clock,
            settings,
            vault,
            self._invoke_fire,
            turns=OneAtATime(),
            waiting_is_free=True,
        )
        self._table = table
        self._running: set[threading.Thread] = set()

    def start(self) -> None:
        # What has been imported stays for good, and no search for cycles need visit it again.
        gc.freeze()
        self._invoke(self._tick_each_minute, _RULE_EVENT, TICK)

    def stop(self, grace_seconds: float, hurry: threading.Event) -> bool:
        """Start nothing more, and let the runs under way finish. False if some did not."""
        self.rt.clock.stopping.set()
        give_up = time.monotonic() + grace_seconds
        while self._running and time.monotonic() < give_up and not hurry.wait(0.02):
            pass
        return not self._running

    def _tick_each_minute(self, rt: Runtime, event: object, _: datetime) -> None:
        while not rt.clock.stopping.is_set():
            self._invoke(ticker.handle, event, _TICKER_LIFE)
            self._invoke(self._delete_expired, None, TICK)
            # Not by the wall clock, which may be set back.
            rt.clock.stopping.wait(TICK.total_seconds())

    def _delete_expired(self, rt: Runtime, _: None, deadline: datetime) -> None:
        while self._table.delete_expired(int(rt.clock.now().timestamp()), _EXPIRED_A_TURN):
            if rt.clock.stopping.wait(0.1) or rt.clock.now() > deadline:
                return

    def _invoke_fire(self, event: FireEvent) -> None:
        if event.runs or not self.rt.clock.stopping.is_set():
            self._invoke(fire.handle, event.model_dump(exclude_defaults=True), _FIRE_LIFE)

    def _invoke(self, handle: Handle, event: object, life: timedelta) -> None:
        def run() -> None:
            try:
                handle(self.rt, event, self.rt.clock.now() + life)
            except Exception:
                logger.exception("invocation_failed")
            finally:
                self._running.discard(thread)

        thread = threading.Thread(target=run, daemon=True)
        self._running.add(thread)
        thread.start()
