"""Temporal Schedules: the Python worker. The dev server is on PEER_PORT."""

import asyncio
import os
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

from common import THREADS, post, serve
from temporalio import activity, workflow
from temporalio.client import (
    Client,
    Schedule,
    ScheduleActionStartWorkflow,
    ScheduleSpec,
)
from temporalio.worker import UnsandboxedWorkflowRunner, Worker

TIMEOUT = timedelta(seconds=10)


@activity.defn
def post_activity(url: str, i: int) -> None:
    post(url, i)


@workflow.defn
class Wake:
    @workflow.run
    async def run(self, url: str, i: int) -> None:
        await workflow.execute_local_activity(
            post_activity, args=(url, i), start_to_close_timeout=TIMEOUT
        )


async def main() -> None:
    client = await Client.connect(f"127.0.0.1:{os.environ['PEER_PORT']}")
    loop = asyncio.get_running_loop()

    def create(url: str, i: int, due: datetime) -> None:
        schedule = Schedule(
            action=ScheduleActionStartWorkflow(
                Wake.run, args=(url, i), id=f"w{i}", task_queue="wake"
            ),
            spec=ScheduleSpec(cron_expressions=[f"{due.second} {due.minute} {due.hour} * * * *"]),
        )
        asyncio.run_coroutine_threadsafe(client.create_schedule(f"s{i}", schedule), loop).result()

    async with Worker(
        client,
        task_queue="wake",
        workflows=[Wake],
        activities=[post_activity],
        activity_executor=ThreadPoolExecutor(THREADS),
        max_concurrent_activities=THREADS,
        max_concurrent_local_activities=THREADS,
        max_concurrent_workflow_task_polls=16,
        workflow_runner=UnsandboxedWorkflowRunner(),
    ):
        await asyncio.to_thread(serve, create)


if __name__ == "__main__":
    asyncio.run(main())
