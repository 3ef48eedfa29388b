"""APScheduler 3.11: SQLAlchemy job store on SQLite, thread pool executor."""

import sys
from datetime import datetime
from typing import Any

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.jobstores.sqlalchemy import SQLAlchemyJobStore
from apscheduler.schedulers.background import BackgroundScheduler
from common import THREADS, post, serve
from sqlalchemy import create_engine, event


def use_wal(conn: Any, _record: object) -> None:
    conn.execute("PRAGMA journal_mode=WAL")
    conn.execute("PRAGMA synchronous=FULL")


def main(data: str) -> None:
    engine = create_engine(f"sqlite:///{data}/jobs.db")
    event.listen(engine, "connect", use_wal)
    scheduler = BackgroundScheduler(
        jobstores={"default": SQLAlchemyJobStore(engine=engine)},
        executors={"default": ThreadPoolExecutor(THREADS)},
        job_defaults={"misfire_grace_time": None},
        timezone="UTC",
    )
    scheduler.start()

    def create(url: str, i: int, due: datetime) -> None:
        scheduler.add_job(
            post, "cron", (url, i), id=f"s{i}", hour=due.hour, minute=due.minute, second=due.second
        )

    serve(create)


if __name__ == "__main__":
    main(sys.argv[1])
