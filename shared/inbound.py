"""The forms in which senders sign and spell their events: Standard Webhooks, and GitHub's."""

import base64
import hmac
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qs

from pydantic import JsonValue

from shared.credentials import signed_headers
from shared.rules.errors import Invalid, Unauthenticated
from shared.rules.events import Event
from shared.store.records.events import Connection, Form
from shared.vault import same_secret

_TOLERANCE = timedelta(minutes=5)
_SHORTEST_SECRET = 16
_WRONG = "The signature does not match. Give the sender this connection's secret."


@dataclass(frozen=True)
class Post:
    headers: Mapping[str, str]
    """Their names are in lower case."""
    body: bytes

    def signed(self, header: str) -> str:
        value = self.headers.get(header, "")
        if not value or not value.isprintable():
            raise _unsigned(f"The header {header} is missing. Have the sender sign its requests.")
        return value


def check_secret(form: Form, secret: str) -> None:
    key = secret.encode()
    if form == "standard":
        try:
            unpadded = secret.removeprefix("whsec_").rstrip("=")
            key = base64.b64decode(unpadded + "=" * (-len(unpadded) % 4), validate=True)
        except ValueError:
            detail = "secret: Give whsec_ and then base64, or leave it out to have one made."
            raise Invalid(detail, field="secret") from None
    if len(key) < _SHORTEST_SECRET:
        detail = (
            f"secret: Give at least {_SHORTEST_SECRET} bytes, or leave it out to have one made."
        )
        raise Invalid(detail, field="secret")


def event_in(post: Post, connection: Connection, secret: str, now: datetime) -> Event | None:
    """The event in a correctly signed request. None for a sender's check of the address."""
    fields = _github(post, secret) if connection.form == "github" else _standard(post, secret, now)
    return Event.parse(fields | {"connection": connection.name}) if fields else None


def _standard(post: Post, secret: str, now: datetime) -> dict[str, JsonValue]:
    # The library's own check would read the host's clock.
    message_id, timestamp = post.signed("webhook-id"), post.signed("webhook-timestamp")
    if not re.fullmatch(r"[0-9]{1,11}", timestamp):
        raise _unsigned("Give webhook-timestamp in whole seconds since 1970.")
    sent_at = datetime.fromtimestamp(int(timestamp), UTC)
    right = signed_headers([secret], message_id, post.body, sent_at)["webhook-signature"]
    if not any(same_secret(given, right) for given in post.signed("webhook-signature").split()):
        raise _unsigned(_WRONG)
    if abs(now - sent_at) > _TOLERANCE:
        raise _unsigned("Its webhook-timestamp is over 5 minutes from now. Sign each try afresh.")
    body = _json_object(post.body)
    if "type" not in body:
        raise Invalid('type: This is required. Send {"type": …, "data": …}.', field="type")
    return {"id": message_id, "type": body["type"], "payload": body.get("data", body)}


def _github(post: Post, secret: str) -> dict[str, JsonValue] | None:
    right = "sha256=" + hmac.digest(secret.encode(), post.body, "sha256").hex()
    if not same_secret(post.signed("x-hub-signature-256"), right):
        raise _unsigned(_WRONG)
    name = post.signed("x-github-event")
    if name == "ping":
        return None
    # A form with one field is what GitHub sends unless it is told otherwise.
    as_form = post.body.startswith(b"payload=")
    text = parse_qs(post.body.decode(errors="replace")).get("payload", [""])[0] if as_form else None
    payload = _json_object(post.body if text is None else text)
    action = payload.get("action")
    return {
        "id": post.signed("x-github-delivery"),
        "type": f"github.{name}.{action}" if isinstance(action, str) else f"github.{name}",
        "payload": payload,
    }


def _json_object(text: str | bytes) -> dict[str, JsonValue]:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, dict):
        raise Invalid("body: This is not a JSON object. Send one.", code="bad-json")
    return value


def _unsigned(detail: str) -> Unauthenticated:
    return Unauthenticated(detail, code="bad-signature")
