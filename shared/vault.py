"""Sealing what must be read back, and signing what need only be recognised."""

import base64
import hmac
import os
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

_NONCE_BYTES = 12


class Vault:
    """Takes functions, so that a secret is fetched only by an invocation that needs it."""

    def __init__(self, sealing_key: Callable[[], str], admin_token: Callable[[], str]) -> None:
        self._sealing_key = sealing_key
        self.admin_token = admin_token

    def seal(self, text: str, owner: str) -> str:
        """Opens only for the same `owner`, so a sealed value cannot be moved to another item."""
        nonce = os.urandom(_NONCE_BYTES)
        sealed = self._cipher.encrypt(nonce, text.encode(), owner.encode())
        return base64.b64encode(nonce + sealed).decode()

    def open(self, sealed: str, owner: str) -> str:
        data = base64.b64decode(sealed)
        return self._cipher.decrypt(
            data[:_NONCE_BYTES], data[_NONCE_BYTES:], owner.encode()
        ).decode()

    def sign(self, purpose: str, text: str) -> str:
        return self._derive(f"sign {purpose} {text}").hex()

    def callback_token(self, run_id: str) -> str:
        return f"{run_id}.{self.sign('callback', run_id)}"

    @cached_property
    def _key(self) -> bytes:
        return self._sealing_key().encode()

    @cached_property
    def _cipher(self) -> "AESGCM":
        # The ticker seals nothing, and should not pay for this import.
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        return AESGCM(self._derive("seal"))

    def _derive(self, label: str) -> bytes:
        return hmac.digest(self._key, label.encode(), "sha256")


def same_secret(given: str, known: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), known.encode())
