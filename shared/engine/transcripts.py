"""A model run's transcript: only ever added to, and only by the holder of its lease."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import reduce
from typing import Self

from shared.engine.outcomes import Outcome, StillWaiting
from shared.engine.remembering import remember
from shared.engine.scenes import Scene
from shared.rules.runs import Usage, usage_of_both
from shared.store.records.runs import Run, RunInput
from shared.store.records.transcripts import Line, TranscriptPiece
from shared.store.store import Store
from shared.store.table import Range
from shared.store.transaction import Transaction

_PIECE = 75_000
"""Characters. At four bytes each, a piece is well within an item."""
_SPARE = timedelta(days=7)
"""A run is kept from its end, which approvals can put days after its first words."""


@dataclass(frozen=True)
class Saved:
    """More of a transcript, with what the run has spent so far and what becomes of it."""

    pieces: list[TranscriptPiece]
    usage: Usage | None
    cost_usd: float | None
    under_way: bool
    then: Outcome
    memory: str | None = None

    def apply(self, tx: Transaction, scene: Scene, run: Run, now: datetime) -> Run:
        for piece in self.pieces:
            tx.overwrite(piece.but(expires_at=now + scene.rt.settings.retention + _SPARE))
        if self.memory is not None and scene.agent:
            remember(tx, scene.agent, self.memory, now, run.id)
        under_way = run.under_way or self.under_way
        run = run.but(usage=self.usage, cost_usd=self.cost_usd, under_way=under_way)
        return self.then.apply(tx, scene, run, now)


@dataclass
class Transcript:
    guild_id: str
    run_id: str
    lines: list[Line] = field(default_factory=list)
    _saved: int = 0
    _pieces: int = 0

    @classmethod
    def read(cls, store: Store, guild_id: str, run_id: str) -> Self:
        home = TranscriptPiece.key_of(guild_id, run_id)
        items = store.items(Range(home.pk, after=f"{home.sk}#", before=f"{home.sk}$"))
        pieces = [TranscriptPiece.from_item(item) for item in items]
        # Pieces expire one by one, and what is left of a transcript cannot be made sense of.
        if [piece.number for piece in pieces] != list(range(len(pieces))):
            return cls(guild_id, run_id)
        text = "".join(piece.text for piece in pieces)
        lines = [Line.model_validate_json(line) for line in text.split("\n")[:-1]]
        return cls(guild_id, run_id, lines, len(lines), len(pieces))

    @property
    def steps(self) -> list[Line]:
        """The model's replies in this run."""
        return [line for line in self.lines if line.role == "assistant" and not line.earlier]

    @property
    def usage(self) -> Usage | None:
        return reduce(usage_of_both, (step.usage for step in self.steps), None)

    @property
    def cost_usd(self) -> float | None:
        """Unknown if any step's is."""
        costs = [step.cost_usd for step in self.steps]
        return round(sum(filter(None, costs)), 10) if costs and None not in costs else None

    def saving(self, then: Outcome | None = None, memory: str | None = None) -> Saved:
        """The write of the lines added since the last. If it is not made, read afresh."""
        new = self.lines[self._saved :]
        text = "".join(f"{line.model_dump_json(exclude_defaults=True)}\n" for line in new)
        parts = [text[start : start + _PIECE] for start in range(0, len(text), _PIECE)]
        pieces = [
            TranscriptPiece(guild_id=self.guild_id, id=self.run_id, number=number, text=part)
            for number, part in enumerate(parts, self._pieces)
        ]
        self._saved, self._pieces = len(self.lines), self._pieces + len(pieces)
        then = then or StillWaiting()
        return Saved(pieces, self.usage, self.cost_usd, bool(self.steps), then, memory)


def lines_before(store: Store, told: RunInput | None) -> list[Line]:
    """What was said in the runs that a resume follows, as far back as they are kept."""
    lines: list[Line] = []
    while told and told.parent_run_id and told.message is not None:
        lines[:0] = Transcript.read(store, told.guild_id, told.parent_run_id).lines
        told = store.get(RunInput, told.guild_id, told.parent_run_id)
    return lines
