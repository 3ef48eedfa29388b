"""What a caller can do with a routine."""

from shared.engine.snapshot import Options
from shared.rules.errors import Refusal
from shared.rules.model import Model


class Control(Model):
    allowed: bool
    reason: str | None = None
    """Why not, in words."""
    code: str | None = None
    """The code of the refusal that using it would get."""
    warning: str | None = None
    """What must be acknowledged in order to use it."""

    @classmethod
    def unless(cls, refusal: Refusal | None, warning: str | None = None) -> "Control":
        if refusal:
            return cls(allowed=False, reason=refusal.detail, code=refusal.code)
        return cls(allowed=True, warning=warning)


class Controls(Model):
    run_now: Control
    pause: Control
    resume: Control
    edit: Control
    duplicate: Control
    reassign: Control


class Panel(Model):
    controls: Controls
    options: Options
