"""A run's answer lands in its chat in the transaction that ends it, so it lands exactly once."""

from shared.engine.closing import Closing
from shared.engine.posting import chat_for, post
from shared.rules.ids import derived_id
from shared.rules.markers import for_readers
from shared.rules.model import storable
from shared.rules.runs import Status, Trigger
from shared.store.records.chats import Chat, Message, Speaker
from shared.store.records.guilds import Person


def after_run(closing: Closing) -> None:
    tx, scene, run = closing.tx, closing.scene, closing.run
    if not (chat := chat_for(scene, run, closing.now)):
        return
    chat = tx.latest(chat)
    if run.id in chat.pending_run_ids:
        waiting = tuple(each for each in chat.pending_run_ids if each != run.id)
        chat = tx.put(chat.but(pending_run_ids=waiting))
    if said := _said(closing, chat):
        if run.trigger is Trigger.RESUME:
            _post_question(closing, chat)
        speaker, text = said
        post(
            scene.rt,
            tx,
            chat,
            text,
            closing.now,
            message_id=Message.posted_by(run),
            speaker=speaker,
            author=scene.agent.name if scene.agent and speaker == "agent" else "Routines",
            agent_id=run.agent_id,
            schedule_id=run.schedule_id,
            routine=scene.definition.title if scene.definition and run.schedule_id else None,
            run_ids=(run.id,),
        )
    if chat.version or said:
        closing.run = tx.put(tx.latest(run).but(chat_id=chat.id))


def _said(closing: Closing, chat: Chat) -> tuple[Speaker, str] | None:
    """A person who waits hears why no answer came. No new chat is begun just to say so."""
    run, scene = closing.run, closing.scene
    asked = run.trigger in (Trigger.CHAT, Trigger.RESUME)
    if not asked and scene.definition and scene.definition.delivery == "silent":
        return None
    if run.status is Status.SUCCEEDED:
        text = for_readers(closing.result.output)
        return ("agent", storable(text)) if text else None
    if not asked and (run.status is not Status.FAILED or not chat.version):
        return None
    name = scene.agent.name if scene.agent else "The agent"
    return "notice", f"{name} did not answer ({run.reason}). {run.detail or ''}".strip()


def _post_question(closing: Closing, chat: Chat) -> None:
    """An operator who resumes a run does not write in the chat, where the answer will be read."""
    run, rt, told = closing.run, closing.scene.rt, closing.scene.input
    if not told or not told.message:
        return
    person = rt.store.get(Person, run.guild_id, run.person_id) if run.person_id else None
    post(
        rt,
        closing.tx,
        chat,
        told.message,
        closing.now,
        message_id=derived_id("msg", run.guild_id, run.id, "question"),
        speaker="person",
        author=person.name if person else "Admin",
        person_id=run.person_id,
        run_ids=(run.id,),
    )
