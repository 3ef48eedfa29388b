"""A routine posts in a chat that exists and that its maker may write in, or in new ones."""

from shared.operations.vetting import Saving
from shared.rules.errors import Forbidden, Invalid
from shared.store.records.chats import Chat
from shared.store.records.routines import Definition

_FIELDS = ("post", "chat_id", "chat_name")


def vet_routine(saving: Saving[Definition]) -> Definition:
    if not any(map(saving.changed, _FIELDS)):
        return saving.after
    definition = _consistent(saving)
    if definition.post and saving.agent and saving.agent.job:
        raise Invalid("post: A job has no agent to post as. Use deliver_to.", field="post")
    if definition.chat_id and saving.changed("chat_id"):
        _keep_chat(saving, definition.chat_id)
    return definition


def _consistent(saving: Saving[Definition]) -> Definition:
    """A `chat_id` means `post: same` and a `chat_name` `post: new`. Choosing one ends the other."""
    definition = saving.after
    chat_id, chat_name = (
        saving.changed(name) and getattr(definition, name) for name in ("chat_id", "chat_name")
    )
    post = definition.post
    if "post" not in saving.given:
        post = "same" if chat_id else "new" if chat_name else post
        post = None if post == "same" and not definition.chat_id else post
    if post == "same" and not definition.chat_id:
        raise Invalid("chat_id: Give the chat to post in, or set post to new.", field="chat_id")
    if chat_id and post == "new":
        raise Invalid("chat_id: With post new, each run has its own. Remove it.", field="chat_id")
    if chat_name and post == "same":
        raise Invalid("chat_name: This names new chats. Set post to new.", field="chat_name")
    post = post or ("same" if chat_id else "new" if chat_name else None)
    return definition.but(
        post=post,
        chat_id=definition.chat_id if post == "same" else None,
        chat_name=definition.chat_name if post == "new" else None,
    )


def _keep_chat(saving: Saving[Definition], chat_id: str) -> None:
    edit = saving.edit
    chat = edit.rt.store.get(Chat, edit.guild_id, chat_id)
    if not chat or chat.expired(edit.now):
        raise Invalid("chat_id: This guild has no such chat. Check the id.", field="chat_id")
    if not any(map(saving.caller.may_change, chat.agent_ids)):
        raise Forbidden("You may not write in this chat. Choose one with an agent of yours.")
    if chat.expires_at:
        edit.tx.put(edit.tx.latest(chat).but(expires_at=None))
