"""The data folder: the table, the keys, and the lock that keeps a second server out."""

import os
import secrets
from dataclasses import dataclass
from pathlib import Path

DEFAULT_PORT = 8740


def default_folder() -> Path:
    return Path(os.environ.get("ROUTINES_DATA") or Path.home() / ".routines")


@dataclass(frozen=True)
class Folder:
    path: Path

    @property
    def table(self) -> Path:
        return self.path / "routines.sqlite"

    @property
    def lock(self) -> Path:
        return self.path / "lock"

    @property
    def token(self) -> Path:
        return self.path / "admin-token"

    @property
    def sealing_key(self) -> Path:
        return self.path / "sealing-key"

    @property
    def url(self) -> Path:
        """Holds the address that the server last listened on."""
        return self.path / "url"


def kept_secret(file: Path) -> str:
    """The secret in this file, which is made, for its owner alone, if it is not there."""
    if not file.exists():
        draft = file.with_suffix(".new")
        draft.touch(mode=0o600)
        with draft.open("w") as out:
            out.write(secrets.token_hex(24) + "\n")
            out.flush()
            os.fsync(out.fileno())
        draft.replace(file)
    return file.read_text().strip()
