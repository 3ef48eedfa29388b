"""An agent's secrets, and signing a request with them."""

import base64
import os
from collections.abc import Iterable
from datetime import datetime

from standardwebhooks import Webhook

from shared.rules.model import Model
from shared.rules.runners import MASK, Runner
from shared.store.records.agents import Agent
from shared.vault import Vault

_SHORTEST_SECRET = 8


class Credentials(Model):
    runner: Runner
    """With nothing masked."""
    signing_secret: str
    previous_secret: str | None = None
    previous_until: datetime | None = None

    @classmethod
    def of(cls, agent: Agent, vault: Vault) -> "Credentials":
        return cls.model_validate_json(vault.open(agent.sealed, agent.id))

    def sealed(self, agent_id: str, vault: Vault) -> str:
        return vault.seal(self.model_dump_json(exclude_defaults=True), agent_id)

    def signing_secrets(self, now: datetime) -> list[str]:
        """Both secrets for a while after a rotation, so that the agent can change over."""
        if self.previous_secret and self.previous_until and now < self.previous_until:
            return [self.signing_secret, self.previous_secret]
        return [self.signing_secret]

    def hidden_in(self, text: str) -> str:
        return hidden([self.signing_secret, *self.runner.credentials], text)


def hidden(secrets: Iterable[str], text: str) -> str:
    """Some servers repeat the request's headers, most of all in their errors."""
    for secret in secrets:
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, MASK)
    return text


def new_signing_secret() -> str:
    return "whsec_" + base64.b64encode(os.urandom(32)).decode()


def signed_headers(
    secrets: list[str], message_id: str, body: bytes, now: datetime
) -> dict[str, str]:
    """As Standard Webhooks says."""
    signatures = (Webhook(secret).sign(message_id, now, body) for secret in secrets)
    return {
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(signatures),
    }
