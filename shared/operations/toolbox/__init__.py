"""The tools with which agents manage routines. Here, as a model run takes them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from shared.engine.scenes import Scene
from shared.operations.toolbox.errands import answers_a_person, errand_of_run
from shared.operations.toolbox.offers import call_if_offered, offered
from shared.operations.toolbox.specs import Answer, Spec
from shared.rules.errors import Conflict, Refusal
from shared.runtime import Runtime
from shared.store.records.runs import Run


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    schema: dict[str, Any]
    read_only: bool
    call: Callable[[dict[str, Any], str | None], Answer]
    """Takes the arguments and the call's id. It blocks, and a refusal is an answer."""


def tools_for_run(scene: Scene, run: Run) -> list[Tool]:
    """None, with nothing read, for the run of a routine that begins no chat."""
    if not answers_a_person(run) and not (scene.definition and scene.definition.post == "new"):
        return []
    try:
        errand = errand_of_run(scene.rt, run.id, run.guild_id)
    except Conflict:
        return []
    return [
        Tool(
            spec.name,
            spec.description(errand),
            spec.schema,
            spec.read_only,
            partial(_call, scene.rt, run, spec),
        )
        for spec in offered(errand)
    ]


def _call(
    rt: Runtime, run: Run, spec: Spec, arguments: dict[str, Any], call_id: str | None
) -> Answer:
    """Rights are read again for each call, since a run may outlast them."""
    try:
        return call_if_offered(errand_of_run(rt, run.id, run.guild_id), spec, arguments, call_id)
    except Refusal as refusal:
        return Answer.refusing(refusal)
