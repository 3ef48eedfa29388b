"""Which module of a package serves which path, so that a cold start imports only that one.

The build writes the index into the artifact. Without one, as on one machine, every module loads.
"""

import json
import re
import sys
from functools import cache
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

from shared.discovery import modules_in

_ROOT = Path(__file__).parents[2]
_PARAMETER = re.compile(r"<\w+>")
Index = dict[str, str]
"""For each module, a pattern that matches at least the paths of its routes."""


def modules_for(package: str, path: str) -> tuple[str, ...] | None:
    """None means all of them."""
    index = _written(package)
    if index is None:
        return None
    return tuple(name for name, pattern in index.items() if re.fullmatch(pattern, path))


def index_of(package: str) -> Index:
    # Powertools has no public list of a router's rules.
    rules = {
        module.__name__: sorted({rule for rule, *_ in module.router._routes})
        for module in modules_in(package)
        if hasattr(module, "router")
    }
    return {name: _PARAMETER.sub("[^/]+", "|".join(own)) for name, own in rules.items()}


@cache
def _written(package: str) -> Index | None:
    file = _file(_ROOT, package)
    return json.loads(file.read_text()) if file.exists() else None


def _file(root: Path, package: str) -> Path:
    return root.joinpath(*package.split("."), "index.json")


if __name__ == "__main__":
    for found in iter_modules(import_module("functions.api").__path__, "functions.api."):
        if found.ispkg and (index := index_of(found.name)):
            _file(Path(sys.argv[1]), found.name).write_text(json.dumps(index))
