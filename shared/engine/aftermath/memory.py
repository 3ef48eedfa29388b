"""Keep the `memory` that an agent answered with."""

from shared.engine.closing import Closing
from shared.engine.remembering import keep_answered


def after_run(closing: Closing) -> None:
    closing.run = keep_answered(
        closing.tx, closing.scene.agent, closing.run, closing.result.memory, closing.now
    )
