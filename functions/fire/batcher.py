"""Gathering many tasks' writes into few commits."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, TypeVar

from shared.rules.errors import TooMany, Unavailable

In = TypeVar("In")
Out = TypeVar("Out")


class Batcher(Generic[In, Out]):
    """Whatever is submitted while one batch is being written goes in the next. None waits idle."""

    def __init__(
        self, write: Callable[[Sequence[In]], Awaitable[Sequence[Out]]], most: int = 64
    ) -> None:
        self._write, self._most = write, most
        self._waiting: list[tuple[In, asyncio.Future[Out]]] = []
        self._writer: asyncio.Task[None] | None = None

    def submit(self, value: In) -> asyncio.Future[Out]:
        future: asyncio.Future[Out] = asyncio.get_running_loop().create_future()
        self._waiting.append((value, future))
        if not self._writer or self._writer.done():
            self._writer = asyncio.create_task(self._drain())
        return future

    def waiting(self) -> list[In]:
        """What is yet to be in a batch. Any thread may ask."""
        return [value for value, _ in self._waiting.copy()]

    async def _drain(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting[: self._most], self._waiting[self._most :]
            await self._flush(batch)

    async def _flush(self, batch: list[tuple[In, asyncio.Future[Out]]]) -> None:
        try:
            results = await self._write([value for value, _ in batch])
        except Exception as error:
            # One bad value must not fail the others, but a busy table is no value's fault.
            if len(batch) > 1 and not isinstance(error, Unavailable | TooMany):
                for entry in batch:
                    await self._flush([entry])
                return
            for _, future in batch:
                if not future.done():
                    future.set_exception(error)
        else:
            for (_, future), result in zip(batch, results, strict=True):
                if not future.done():
                    future.set_result(result)
