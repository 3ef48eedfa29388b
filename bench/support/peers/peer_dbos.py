"""DBOS Transact on SQLite: each schedule enqueues a workflow whose one step posts."""

import sqlite3
import sys
from contextlib import closing
from datetime import datetime
from typing import Any

from common import THREADS, post, serve
from dbos import DBOS, DBOSConfig

post_step = DBOS.step()(post)


@DBOS.workflow()
def wake(_due: datetime, context: Any) -> None:
    post_step(*context)


def main(data: str) -> None:
    config: DBOSConfig = {
        "name": "herd",
        "system_database_url": f"sqlite:///{data}/dbos.db",
        "application_version": "1",
        "enable_otlp": False,
        "log_level": "WARNING",
        "max_executor_threads": THREADS,
        "sys_db_pool_size": 2,  # queue in the pool, not in SQLite's sleeping busy handler
    }
    with closing(sqlite3.connect(f"{data}/dbos.db")) as conn:
        conn.execute("PRAGMA journal_mode=WAL")  # sticks to the file; synchronous stays FULL
    DBOS(config=config)
    DBOS.launch()
    DBOS.register_queue("wake", polling_interval_sec=0.02)

    def create(url: str, i: int, due: datetime) -> None:
        DBOS.create_schedule(
            schedule_name=f"s{i}",
            workflow_fn=wake,
            schedule=f"{due.second} {due.minute} {due.hour} * * *",
            context=(url, i),
            automatic_backfill=True,
            queue_name="wake",
        )

    serve(create)


if __name__ == "__main__":
    main(sys.argv[1])
