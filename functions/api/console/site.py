"""The console's door: the session, the checks on a form, and the headers of every reply."""

from functions.api.console import assets
from functions.api.console.catalogue import t
from functions.api.console.compressing import compressed
from functions.api.console.responses import Toast, done, redirect, refused
from functions.api.console.routing import address, find, inside
from functions.api.console.visits import SESSION, Visit, current
from functions.api.replies import Reply
from functions.api.requests import Request
from shared.rules.errors import Forbidden, Refusal, Unauthenticated, Unavailable
from shared.telemetry import logger

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; object-src 'none'; frame-src 'none'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
}


def answer(request: Request) -> Reply:
    if request.path.startswith(assets.PREFIX):
        return assets.answer(request)
    visit = Visit(request)
    token = current.set(visit)
    try:
        reply = _answer(visit)
    finally:
        current.reset(token)
    reply |= {"headers": _HEADERS | reply["headers"], "cookies": visit.new_cookies}
    return compressed(request, reply)


def _answer(visit: Visit) -> Reply:
    try:
        return _route(visit)
    except Unauthenticated:
        return redirect(visit, address("sign-in", next=_where_they_were(visit)))
    except Unavailable as refusal:
        logger.exception("request_failed", method=visit.request.method, site=__name__)
        return refused(visit, refusal)
    except Refusal as refusal:
        return refused(visit, refusal)
    except Exception:
        logger.exception("request_failed", method=visit.request.method, site=__name__)
        return refused(visit, Refusal(t("common.our_fault")))


def _route(visit: Visit) -> Reply:
    method = "GET" if visit.request.method == "HEAD" else visit.request.method
    match = find(method, visit.request.path)
    if method == "POST":
        _require_own_origin(visit.request)
    if match.scope != "public":
        if not visit.signed_in:
            raise Unauthenticated(t("sign_in.needed"))
        if method == "POST" and not visit.holds_csrf_token():
            raise Forbidden(t("common.stale_form"), code="csrf")
        if method == "POST" and not visit.holds_origin_key():
            visit.set_cookie(SESSION, "", 0)
            said = Toast(t("sign_in.again"), tone="bad")
            return done(visit, said, address("sign-in", next=visit.came_from))
        if match.guild_id:
            visit.enter(match.guild_id)
    visit.page = match.page
    return match.view(visit, **match.arguments)


def _require_own_origin(request: Request) -> None:
    """Browsers send Sec-Fetch-Site only over HTTPS and to loopback, and Origin everywhere."""
    site, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin")
    own = not origin or origin.partition("://")[2] == request.headers.get("host")
    if not (site in ("same-origin", "none") if site else own):
        raise Forbidden(t("common.other_site"), code="csrf")


def _where_they_were(visit: Visit) -> str | None:
    if visit.request.method == "GET" and not visit.partial:
        return inside(visit.here)
    return visit.came_from
