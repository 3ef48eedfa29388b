"""A page of a list."""

from collections.abc import Sequence
from typing import Generic, TypeVar

from shared.rules.model import Model
from shared.store.record import Record

T = TypeVar("T")
R = TypeVar("R", bound=Record)
PAGE = 50
MOST_PAGE_BYTES = 2_000_000
"""Escaped once more inside a Lambda's reply, this stays under API Gateway's 6 MB."""


class Page(Model, Generic[T]):
    items: list[T]
    next_cursor: str | None


def cut(records: Sequence[R], limit: int) -> tuple[Sequence[R], str | None]:
    """A page and its cursor, from a query that asked for one more than `limit`."""
    page = records[:limit]
    size = 0
    for index, record in enumerate(page):
        if (size := size + len(record.model_dump_json())) > MOST_PAGE_BYTES:
            page = page[:index]
            break
    return page, page[-1].id if len(records) > len(page) else None
