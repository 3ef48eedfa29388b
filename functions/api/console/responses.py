"""What a view answers with."""

import json
from http import HTTPStatus
from typing import NamedTuple

from functions.api.console.catalogue import t
from functions.api.console.routing import address
from functions.api.console.templating import environment
from functions.api.console.visits import SESSION, Visit
from functions.api.replies import Reply, status_of
from shared.operations.sessions import SESSION_LIFE
from shared.rules.errors import Refusal
from shared.rules.model import storable
from shared.vault import same_secret

_FLASH = "flash"
_LONGEST_FLASH = 280
"""Characters that fit a cookie of 4 KB however they are written."""


class Toast(NamedTuple):
    text: str
    link_text: str | None = None
    link: str | None = None
    tone: str = "good"


def render(visit: Visit, template: str, status: int = HTTPStatus.OK, **context: object) -> Reply:
    """A page, or a part of one. A form with errors is a 200 too, or the browser would log it."""
    flash = None if visit.partial else _take_flash(visit)
    body = environment().get_template(template).render(context, visit=visit, flash=flash)
    headers = {"Content-Type": "text/html; charset=utf-8"}
    return {"statusCode": int(status), "headers": headers, "body": storable(body)}


def with_headers(reply: Reply, headers: dict[str, str]) -> Reply:
    return reply | {"headers": reply["headers"] | headers}


def redirect(visit: Visit, to: str) -> Reply:
    if visit.partial:
        return {"statusCode": HTTPStatus.OK.value, "headers": {"HX-Redirect": to}, "body": ""}
    return {"statusCode": HTTPStatus.SEE_OTHER.value, "headers": {"Location": to}, "body": ""}


def done(visit: Visit, said: str | Toast, to: str | None = None) -> Reply:
    """After a change. Without `to`, the page stays: its dialog closes and its parts reload."""
    toast = Toast(said) if isinstance(said, str) else said
    if visit.partial and not to:
        return with_headers(_toast(visit, toast), {"HX-Trigger": "changed"})
    kept = json.dumps(toast._replace(text=toast.text[:_LONGEST_FLASH]), ensure_ascii=False)
    text = kept.encode(errors="replace").hex()
    visit.set_cookie(_FLASH, f"{text}.{visit.rt.vault.sign(_FLASH, text)}", 60)
    return redirect(visit, to or visit.came_from or visit.url())


def refused(visit: Visit, refusal: Refusal) -> Reply:
    status = status_of(refusal)
    if not visit.partial:
        return render(visit, "refused.html", status, refusal=refusal, code=status.value)
    is_part = visit.request.headers.get("x-part") and visit.request.method == "GET"
    if is_part:
        return render(visit, "failed.html", detail=refusal.detail)
    run_id = refusal.facts.get("run_id")
    link = visit.url("runs", str(run_id)) if run_id else None
    return _toast(visit, Toast(refusal.detail, t("common.open_run"), link, "bad"))


def enter_session(visit: Visit, secret: str, to: str | None = None) -> str:
    """The address to go on to. Its fragment, which no server is sent, hands over the origin key."""
    visit.session = secret
    visit.set_cookie(SESSION, secret, int(SESSION_LIFE.total_seconds()))
    to = (to or address()).partition("#")[0]
    return f"{to}#origin-key={visit.origin_key}" if visit.origin_key else to


def _toast(visit: Visit, toast: Toast) -> Reply:
    headers = {"HX-Retarget": "#toasts", "HX-Reswap": "beforeend", "HX-Reselect": ".toast"}
    return with_headers(
        render(visit, "toast.html", toast=toast), headers | {"HX-Push-Url": "false"}
    )


def _take_flash(visit: Visit) -> Toast | None:
    text, _, signature = visit.cookie(_FLASH).partition(".")
    if not text:
        return None
    visit.set_cookie(_FLASH, "", 0)
    signed = same_secret(signature, visit.rt.vault.sign(_FLASH, text))
    return Toast(*json.loads(bytes.fromhex(text))) if signed else None
