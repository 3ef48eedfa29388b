"""The part of a channel that is sealed."""

from shared.rules.model import Model
from shared.store.records.channels import Channel
from shared.vault import Vault


class Address(Model):
    url: str
    signing_secret: str | None = None

    @classmethod
    def of(cls, channel: Channel, vault: Vault) -> "Address":
        return cls.model_validate_json(vault.open(channel.sealed, channel.id))

    def sealed(self, channel_id: str, vault: Vault) -> str:
        return vault.seal(self.model_dump_json(), channel_id)
