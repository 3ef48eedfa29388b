"""A change to a guild and its entry in the log, in one transaction."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from pydantic import JsonValue

from shared.rules.errors import Conflict
from shared.rules.jobs import shown_agent_id
from shared.rules.options import MOST_ROUTINES_A_GUILD, MOST_ROUTINES_AN_AGENT
from shared.runtime import Runtime
from shared.store.record import Record
from shared.store.records.changes import Actor, Change, Ledger, Operation
from shared.store.records.routines import Routine
from shared.store.store import Loaded
from shared.store.table import Key
from shared.store.transaction import Transaction


@dataclass
class Edit:
    """Every logged change writes the guild's ledger, which was read first.

    So whatever only edits change (the guild, its agents, its list of routines) is still as it was
    read when this commits, or the commit fails.
    """

    rt: Runtime
    tx: Transaction
    ledger: Ledger
    actor: Actor
    now: datetime
    _stored: list[Routine] | None = field(default=None, repr=False)
    _loaded: dict[frozenset[Key], Loaded] = field(default_factory=dict, repr=False)

    @classmethod
    def begin(
        cls, rt: Runtime, guild_id: str, actor: Actor, tx: Transaction | None = None
    ) -> "Edit":
        blank = Ledger(guild_id=guild_id, id="ledger")
        return cls(
            rt, tx or Transaction(), rt.store.at(Ledger, blank.key) or blank, actor, rt.clock.now()
        )

    @property
    def guild_id(self) -> str:
        return self.ledger.guild_id

    def load(self, keys: Iterable[Key]) -> Loaded:
        """As stored. The many routines of one edit ask for the same records, and share the read."""
        wanted = frozenset(keys)
        if wanted not in self._loaded:
            self._loaded[wanted] = self.rt.store.load(wanted)
        return self._loaded[wanted]

    def log(
        self,
        target: Record,
        action: str,
        summary: str,
        *,
        before: JsonValue = None,
        after: JsonValue = None,
    ) -> None:
        """`action` is a past participle, such as `paused`. No secret may be in any of these."""
        operations: dict[str, Operation] = {"created": "create", "deleted": "delete"}
        agent_id = target.id if target.kind == "agent" else getattr(target, "agent_id", None)
        self.append(
            Change(
                guild_id=self.guild_id,
                id="",
                target_kind=target.kind,
                target_id=target.id,
                agent_id=shown_agent_id(agent_id),
                operation=operations.get(action, "update"),
                action=action,
                summary=summary,
                actor=self.actor,
                created_at=self.now,
                before=before,
                after=after,
            )
        )

    def append(self, change: Change) -> None:
        """Give the change the next place in the log."""
        ledger = self.tx.latest(self.ledger)
        ledger = self.tx.put(ledger.but(changes=ledger.changes + 1))
        self.tx.put(change.but(id=Change.id_for(ledger.changes)))

    def take_room_for(self, routine: Routine) -> None:
        """Refuse a routine that would pass its agent's cap or its guild's."""
        ledger = self.tx.latest(self.ledger)
        room = ledger.room or self._count_room(routine)
        self.tx.put(ledger.but(room=max(0, room - 1)))

    def _count_room(self, added: Routine) -> int:
        if self._stored is None:
            self._stored = self.rt.store.query(Routine, self.guild_id)
        written = [each for each in self.tx.records.values() if isinstance(each, Routine)]
        kept = [each for each in self._stored if each.key not in self.tx.actions]
        # Only a finished one-off has an expiry.
        counts = Counter(
            r.agent_id for r in kept + written if not r.expires_at and r.id != added.id
        )
        for whose, has, most in (
            ("agent", counts[added.agent_id], MOST_ROUTINES_AN_AGENT),
            ("guild", counts.total(), MOST_ROUTINES_A_GUILD),
        ):
            if has >= most:
                detail = f"This {whose} has {most} routines, the most it can. Delete one first."
                raise Conflict(detail, code="limit-reached")
        fullest = max(counts.values(), default=0)
        return min(MOST_ROUTINES_A_GUILD - counts.total(), MOST_ROUTINES_AN_AGENT - fullest)
