"""Where agents, subagents, skills and playbooks are in a folder."""

import os
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from infra.agent_files.mistakes import mistake
from shared.rules.errors import Invalid
from shared.rules.manifest import Sort

_AGENT = "agent.md"
_TEXT_FOLDERS: dict[Sort, str] = {"skill": "skills", "playbook": "playbooks"}
_AN_AGENTS_OWN = {"subagents", *_TEXT_FOLDERS.values()}
_NOT_OURS = {"node_modules", "venv", "site-packages", "__MACOSX"}


def agent_files(path: Path) -> list[Path]:
    """The file itself, or each `agent.md` under the folder that is not a subagent's."""
    if not path.exists():
        raise Invalid(f"There is no {path}. Give an agent.md, or a folder with some under it.")
    files = list(_agents_under(path)) if path.is_dir() else [path]
    if not files:
        raise Invalid(f"There is no {_AGENT} under {path}. Give the folder that holds your agents.")
    for file in files:
        above = _real(file).parent.parent
        if above.name == "subagents" and _file_in(above.parent, _AGENT):
            raise Invalid(f"{file} is a subagent. Apply its parent, {above.parent}.")
    return files


def subagent_files(agent_file: Path) -> list[Path]:
    folders = _visible(agent_file.parent / "subagents")
    return [file for folder in folders if (file := _file_in(folder, _AGENT))]


def text_files(agent_file: Path) -> Iterator[tuple[Sort, str, Path]]:
    """`skills/NAME.md` or `skills/NAME/SKILL.md`, and playbooks likewise."""
    for sort, folder in _TEXT_FOLDERS.items():
        for each in _visible(agent_file.parent / folder):
            if file := _file_in(each, f"{sort}.md"):
                yield sort, _as_name(each.name), file
            elif each.suffix.lower() == ".md" and each.stem.lower() != "readme":
                yield sort, _as_name(each.stem), each


def require_inside(path: Path, file: Path) -> None:
    """A text is sent to a model, and a link in a stranger's folder could lead to any file."""
    target, folder = file.resolve(), (path if path.is_dir() else path.parent).resolve()
    if not target.is_relative_to(folder) or target.suffix.lower() != ".md":
        cure = "Copy it here, or apply a folder that holds both."
        raise mistake(file, 1, f"This links to {target}, not to Markdown in {folder}. {cure}")


def folder_name(file: Path) -> str:
    return _as_name(_real(file).parent.name)


def _agents_under(path: Path) -> Iterator[Path]:
    for folder, folders, names in os.walk(path, onerror=_refuse_unreadable):
        found = [Path(folder, name) for name in sorted(names) if name.lower() == _AGENT]
        passed = _NOT_OURS | _AN_AGENTS_OWN if found else _NOT_OURS
        folders[:] = sorted(name for name in folders if name not in passed and name[0] != ".")
        yield from found


def _refuse_unreadable(error: OSError) -> None:
    raise Invalid(f"{error.filename} cannot be read: {error.strerror}. Check the folder.")


def _visible(folder: Path) -> list[Path]:
    try:
        inside = list(folder.iterdir()) if folder.is_dir() else []
    except OSError as error:
        _refuse_unreadable(error)
    return sorted(each for each in inside if not each.name.startswith("."))


def _file_in(folder: Path, name: str) -> Path | None:
    return next((each for each in _visible(folder) if each.name.lower() == name), None)


def _real(path: Path) -> Path:
    """Without `.` and `..`. A link keeps its own name."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def _as_name(name: str) -> str:
    """macOS spells an accent in a file's name as two characters."""
    return unicodedata.normalize("NFC", name)
