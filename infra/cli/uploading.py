"""Sending a document that may be too large for one request."""

import json

from infra.cli.client import Client, Json
from shared.rules.errors import TooLarge
from shared.rules.uploads import MOST_PARTS, PART_CHARACTERS


def inline_or_uploaded(client: Client, guild_id: str, key: str, document: Json) -> Json:
    """The part of a request's body that carries it: the document under `key`, or `uploads`."""
    text = json.dumps(document)
    if len(text) <= 2 * PART_CHARACTERS:
        return {key: document}
    if len(text) > MOST_PARTS * PART_CHARACTERS:
        most = MOST_PARTS * PART_CHARACTERS // 10**6
        raise TooLarge(f"This comes to over {most} MB. Send fewer agents at a time.")
    parts = (text[at : at + PART_CHARACTERS] for at in range(0, len(text), PART_CHARACTERS))
    path = f"/api/guilds/{guild_id}/uploads"
    return {"uploads": [client.post(path, {"text": part})["id"] for part in parts]}
