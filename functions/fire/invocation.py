"""What runners and duties are given."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import datetime

from shared.engine.leases import Wake
from shared.engine.outcomes import Outcome
from shared.outbound import Outbound
from shared.runtime import Runtime


@dataclass(frozen=True)
class Invocation:
    rt: Runtime
    outbound: Outbound
    hang_up_at: datetime
    """When every wait must be over, to leave time for writing what came of it."""
    write: Callable[[Wake, Outcome], Awaitable[bool]]
    """Writes an outcome if the wake's lease is still held."""
