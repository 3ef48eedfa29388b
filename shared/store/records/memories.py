"""What an agent keeps from one run to the next."""

from datetime import datetime
from typing import ClassVar

from shared.store.record import Record

MOST_MEMORY = 32_000
"""Characters."""


class Memory(Record):
    """Under its agent's id."""

    kind: ClassVar = "memory"
    goes_with_agent: ClassVar = True

    text: str
    updated_at: datetime
    run_id: str | None = None
    """The run that wrote it, if no person did."""
