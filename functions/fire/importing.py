"""Importing a slow library without holding up the invocation's other runs."""

import asyncio
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from importlib import import_module
from types import ModuleType

# One thread of its own: a herd that waits for an import must not take those that renew leases.
_importer = ThreadPoolExecutor(1, thread_name_prefix="importer")


async def imported(name: str) -> ModuleType:
    importing = _begin(name)
    if not importing.done():
        await asyncio.shield(asyncio.wrap_future(importing))
    return importing.result()


@cache
def _begin(name: str) -> Future[ModuleType]:
    return _importer.submit(import_module, name)
