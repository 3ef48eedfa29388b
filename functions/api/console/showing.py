"""What the pages of agents, runs and safety have in common."""

import json

from functions.api.console.catalogue import t
from functions.api.console.responses import render, with_headers
from functions.api.console.visits import Visit
from functions.api.replies import Reply
from shared.operations import agents

_REFRESH = {"HX-Trigger": json.dumps({"refresh": {"target": "#view"}})}


def agent_names(visit: Visit) -> dict[str, str]:
    """By id, in the order of their names."""
    return agents.agent_names(visit.caller, visit.guild_id)


def shown_once(visit: Visit, title: str, text: str, secret: str) -> Reply:
    """A dialog with a secret, while the page behind it reloads."""
    reply = render(visit, "secret.html", title=title, text=text, secret=secret)
    return with_headers(reply, _REFRESH)


def confirmation(
    visit: Visit, key: str, word: str | None = None, reason: str | None = None, **values: object
) -> Reply:
    """A dialog that posts to its own address. `key` is a table with `title`, `text`, `confirm`."""
    return render(
        visit, "confirm.html", key=key, word=word, reason=reason, values=values, form=visit.form
    )


def confirmed(visit: Visit, word: str) -> bool:
    """Whether the word was typed. If not, the form says so."""
    if not (typed := " ".join(visit.form["word"].split()) == word):
        visit.form.errors["word"] = t("settings.not_confirmed", word=word)
    return typed
