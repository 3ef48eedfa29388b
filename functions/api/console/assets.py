"""Static files, under an address that changes whenever any of them does."""

import base64
import hashlib
from functools import cache
from pathlib import Path

from markupsafe import Markup

from functions.api.console.compressing import compressed
from functions.api.console.routing import ROOT
from functions.api.replies import Reply
from functions.api.requests import Request
from shared.rules.errors import NotFound

PREFIX = f"{ROOT}/static/"
_FOLDER = Path(__file__).with_name("static")
_TYPES = {
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
    ".woff2": "font/woff2",
}


def asset(name: str) -> str:
    return f"{PREFIX}{_edition()}/{name}"


def mark() -> Markup:
    """To be drawn in the page, which saves a request."""
    return Markup(_files()["mark.svg"].decode())


def answer(request: Request) -> Reply:
    edition, _, name = request.path.removeprefix(PREFIX).partition("/")
    if name not in _files():
        raise NotFound("file", "Reload the page.")
    content, binary = _files()[name], name.endswith(".woff2")
    caching = "public, max-age=31536000, immutable" if edition == _edition() else "no-store"
    reply = {
        "statusCode": 200,
        "headers": {"Content-Type": _TYPES[Path(name).suffix], "Cache-Control": caching},
        "body": (base64.b64encode(content) if binary else content).decode(),
        "isBase64Encoded": binary,
    }
    return compressed(request, reply)


@cache
def _files() -> dict[str, bytes]:
    """The style sheets are served as one, `console.css`. Their layers settle which wins."""
    paths = sorted(path for path in _FOLDER.rglob("*") if path.suffix in _TYPES)
    files = {path.relative_to(_FOLDER).as_posix(): path.read_bytes() for path in paths}
    sheets = [files.pop(name) for name in list(files) if name.endswith(".css")]
    return files | {"console.css": b"\n".join([b"@layer base, components;", *sheets])}


@cache
def _edition() -> str:
    return hashlib.sha256(b"".join(_files().values())).hexdigest()[:10]
