"""Posting a letter to a channel, or to the stack's alarm email."""

import asyncio
import re
from dataclasses import dataclass
from datetime import timedelta
from http import HTTPStatus
from importlib import import_module
from urllib.parse import quote, unquote, urlsplit

from botocore.exceptions import BotoCoreError, ClientError
from pydantic import JsonValue
from pydantic_core import to_json

from shared import deployed
from shared.credentials import signed_headers
from shared.engine.channel_address import Address
from shared.engine.letters import Letter
from shared.outbound import CallFailed, Outbound, Reply
from shared.rules.channels import Service
from shared.rules.model import storable
from shared.rules.runners import MASK
from shared.rules.runs import Reason
from shared.rules.zones import iso
from shared.runtime import Runtime
from shared.store.records.channels import Channel

SEND_SECONDS = 20
_SHORTEST_SECRET = 8
_MOST_SUBJECT = 99
_DISCORD = re.compile(r"(.+\.)?discord(app)?\.com")


@dataclass(frozen=True)
class Trouble:
    """Why a message did not arrive, or may not have."""

    detail: str
    lasting: bool = False
    """Trying again cannot help until someone changes something."""
    throttled: bool = False
    retry_after: timedelta | None = None


def bodies_of(letter: Letter, service: Service) -> list[JsonValue]:
    """One for each request, in order."""
    if service == "webhook":
        return [{"type": letter.type, "timestamp": iso(letter.written_at), "data": letter.data}]
    # Only a delivery to Slack pays for importing a Markdown parser.
    dialect = import_module(f"shared.rules.services.{service}")
    if isinstance(letter.content, str):
        return list(dialect.output_bodies(letter.content, letter.link))
    return [dialect.notice_body(letter.content.title, letter.content.detail, letter.link)]


async def post(
    rt: Runtime, outbound: Outbound, channel: Channel, letter_id: str, body: JsonValue
) -> Trouble | None:
    address = await asyncio.to_thread(Address.of, channel, rt.vault)
    data, headers = to_json(body), {}
    if channel.service == "webhook" and address.signing_secret:
        headers = signed_headers([address.signing_secret], letter_id, data, rt.clock.now())
    try:
        async with asyncio.timeout(SEND_SECONDS):
            reply = await outbound.post(_confirming(address.url), data, headers)
    except TimeoutError:
        return Trouble(f"It did not answer within {SEND_SECONDS} s.")
    except CallFailed as error:
        return Trouble(error.detail, lasting=error.reason is Reason.ADDRESS_REFUSED)
    if reply.ok:
        return None
    return Trouble(
        f"It answered {reply.status}. {_said(reply, address)}".strip(),
        lasting=_is_lasting(reply.status, channel.service),
        throttled=reply.status == HTTPStatus.TOO_MANY_REQUESTS,
        retry_after=reply.retry_after(rt.clock.now()),
    )


def email(rt: Runtime, letter: Letter) -> Trouble | None:
    """Publish a notice to the stack's topic."""
    if not rt.settings.attention_topic or isinstance(news := letter.content, str):
        return Trouble("This deployment has no alarm email.", lasting=True)
    subject = re.sub(r"[^ -~]", "?", f"Routines: {news.title}")[:_MOST_SUBJECT]
    why = f'This is about the guild "{letter.data["guild"]}", which no channel reaches.'
    try:
        deployed.client("sns").publish(
            TopicArn=rt.settings.attention_topic,
            Subject=subject,
            Message="\n\n".join(filter(None, [news.title, news.detail, letter.link, why])),
        )
    except (BotoCoreError, ClientError) as error:
        return Trouble(f"SNS did not take it ({type(error).__name__}).")
    return None


def _confirming(url: str) -> str:
    """Unless asked to wait, Discord reports success for a message that it then fails to save."""
    parts = urlsplit(url)
    if not _DISCORD.fullmatch(parts.hostname or "") or "wait=" in parts.query:
        return url
    return parts._replace(query=f"{parts.query}&wait=true".lstrip("&")).geturl()


def _is_lasting(status: int, service: Service) -> bool:
    """A webhook may answer 404 or 401 in the middle of a deploy. Slack and Discord mean it."""
    if status < HTTPStatus.BAD_REQUEST or status == HTTPStatus.GONE:
        return True
    passing = status in (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
    return service != "webhook" and status < HTTPStatus.INTERNAL_SERVER_ERROR and not passing


def _said(reply: Reply, address: Address) -> str:
    """An error page often repeats the path that was asked for, and the path is the credential."""
    text, parts = reply.text, urlsplit(address.url)
    pieces = re.split("[/&=]", f"{parts.path}/{parts.query}")
    long = [piece for piece in pieces if len(piece) >= _SHORTEST_SECRET]
    for secret in filter(
        None, [parts.path.rstrip("/"), parts.query, address.signing_secret, *long]
    ):
        for spelling in (secret, unquote(secret), quote(secret)):
            text = text.replace(spelling, MASK)
    return storable(" ".join(text[:1000].split())[:200])
