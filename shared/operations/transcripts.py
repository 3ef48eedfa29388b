"""Reading what was said in a run, and saying more."""

from typing import Annotated

from shared.engine.admission import enqueue
from shared.engine.edits import Edit
from shared.engine.posting import chat_id_for
from shared.engine.scenes import load_scene
from shared.engine.snapshot import new_run
from shared.engine.transcripts import Transcript
from shared.operations.access import operated_agent, visible_run
from shared.operations.callers import Caller
from shared.operations.editing import create
from shared.rules.errors import Conflict, Invalid
from shared.rules.ids import guild_of, timed_id
from shared.rules.model import Model, trimmed
from shared.rules.runs import Trigger
from shared.store.records.runs import RunInput
from shared.store.records.transcripts import Said
from shared.views.pages import MOST_PAGE_BYTES, PAGE, Page
from shared.views.runs import RunView, run_view


class Resume(Model):
    message: Annotated[str, trimmed(32_000)]


class _Made(Model):
    id: str


def get_transcript(
    caller: Caller, run_id: str, cursor: str | None = None, limit: int = PAGE
) -> Page[Said]:
    """Oldest first. Only a model run has one."""
    run = visible_run(caller, run_id)
    if cursor and not (cursor.isdecimal() and len(cursor) < 10):
        raise Invalid("cursor: Give the next_cursor of the page before.", field="cursor")
    lines = Transcript.read(caller.rt.store, run.guild_id, run.id).lines
    said = [Said.showing(line) for line in lines if not line.begun]
    start, size = int(cursor or 0), 0
    items: list[Said] = []
    for each in said[start : start + limit]:
        if (size := size + len(each.model_dump_json().encode())) > MOST_PAGE_BYTES and items:
            break
        items.append(each)
    end = start + len(items)
    return Page[Said](items=items, next_cursor=str(end) if end < len(said) else None)


def resume_run(caller: Caller, run_id: str, given: Resume) -> RunView:
    """A new run that follows a finished one, with its permissions. The routine is left alone."""

    def work(edit: Edit) -> _Made:
        parent = visible_run(caller, run_id)
        _, agent = operated_agent(caller, parent.agent_id)
        if not parent.status.finished:
            detail = f"This run is {parent.status}. Resume it when it has finished."
            raise Conflict(detail, code="not-finished")
        if not parent.attempt:
            raise Conflict("This run never started. Use run now instead.", code="not-started")
        if agent.archived:
            raise Conflict("Its agent is archived. Restore it first.", code="agent-archived")
        scene = load_scene(edit.rt, parent.but(schedule_id=None))
        run = new_run(
            scene,
            timed_id("run", parent.guild_id, edit.now),
            Trigger.RESUME,
            edit.now,
            chat_id=chat_id_for(parent, scene.definition),
            person_id=caller.actor.person_id,
            announce=False,
        )
        told = RunInput(
            guild_id=run.guild_id, id=run.id, message=given.message, parent_run_id=parent.id
        )
        return _Made(id=enqueue(edit.tx, scene, run, edit.now, told).id)

    made = create(caller, guild_of(run_id), _Made, work)
    return run_view(caller.rt.store, visible_run(caller, made.id))
