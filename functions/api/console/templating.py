"""The templates, and what every one of them can call."""

import json
import re
from datetime import datetime
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from functions.api.console import assets, times
from functions.api.console.catalogue import entry, t
from functions.api.console.markdown import markdown
from functions.api.console.routing import address
from functions.api.console.visits import current
from shared.rules.budgets import dollars
from shared.rules.timings.wording import duration
from shared.rules.zones import iso


def problem(detail: str) -> str:
    """Without the name of the field, with which the API begins it."""
    return re.sub(r"^[a-z_][\w.]*: ", "", detail)


def setting(value: object) -> str:
    """The value of an option. The only number among them is a time limit."""
    if isinstance(value, bool):
        return t("common.on" if value else "common.off")
    return duration(value) if isinstance(value, int) else str(value)


@cache
def environment() -> Environment:
    made = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        extensions=["jinja2.ext.do"],
    )
    made.globals |= {
        "t": t,
        "entry": entry,
        "address": address,
        "url": lambda *parts, **query: current.get().url(*parts, **query),
        "now": lambda: current.get().now,
        "csrf_token": lambda: current.get().csrf_token(),
        "asset": assets.asset,
        "mark": assets.mark,
    }
    for name in ("day", "clock", "moment", "exact", "span", "milliseconds", "when", "live"):
        made.filters[name] = getattr(times, name)
    made.filters |= {
        "markdown": markdown,
        "dollars": dollars,
        "iso": iso,
        "instant": datetime.fromisoformat,
        "problem": problem,
        "setting": setting,
        "number": "{:,}".format,
        "json": lambda value, indent=None: json.dumps(value, indent=indent, ensure_ascii=False),
    }
    made.globals["ui"] = made.get_template("ui.html").module
    made.globals["fields"] = made.get_template("fields.html").module
    return made
