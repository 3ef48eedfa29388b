"""Where an agent's file is, by which it is known again under another name."""

import re
import socket
import subprocess
from pathlib import Path

from shared.rules.manifest import MOST_SPOTS
from shared.rules.model import digest


class Whereabouts:
    """The same in every clone of a repository. Elsewhere they hold for this machine only."""

    def __init__(self, path: Path) -> None:
        given = path if path.is_dir() else path.parent
        folder = given.resolve()
        top = next((each for each in (folder, *folder.parents) if (each / ".git").exists()), None)
        remote = _remote(top) if top else None
        self._home = remote or socket.gethostname()
        self._top = top if top and remote else Path(folder.anchor)
        self._given, self._real = given, folder
        self.of_path = self.of(path)[0]

    def of(self, file: Path) -> list[str]:
        """Fingerprints of the file, and then of each folder above it."""
        within = (self._real / file.relative_to(self._given)).relative_to(self._top)
        spots = [within, *within.parents][:MOST_SPOTS]
        return [digest(f"{self._home}\0{each.as_posix()!a}")[:12] for each in spots]


def _remote(top: Path) -> str | None:
    """Its owner and its name, which SSH and HTTPS spell alike."""
    command = ["git", "-C", str(top), "config", "remote.origin.url"]
    try:
        url = subprocess.run(command, capture_output=True, check=False).stdout
    except OSError:
        return None
    name = url.decode(errors="replace").strip().rstrip("/").removesuffix(".git")
    return "/".join(re.split("[:/]", name.lower())[-2:]) or None
