"""Markdown from people and agents. HTML in it stays text, and an image is only ever a link."""

import re
from functools import cache
from typing import TYPE_CHECKING, Any

from markupsafe import Markup, escape

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_SAFE_LINK = re.compile(r"(https?://|mailto:)", re.IGNORECASE)
_HIGHEST_HEADING = 3
"""The page's own headings stay above any in the text."""


def markdown(text: str | None) -> Markup:
    return Markup('<div class="prose">{}</div>').format(Markup(_parser().render(text or "")))


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    class Parser(MarkdownIt):
        def validateLink(self, url: str) -> bool:
            return bool(_SAFE_LINK.match(url))

    parser = Parser("js-default", {"breaks": True, "maxNesting": 20})
    parser.add_render_rule("image", _image)
    parser.add_render_rule("link_open", _link)
    for name in ("heading_open", "heading_close"):
        parser.add_render_rule(name, _heading)
    for name in ("th_open", "td_open"):
        parser.add_render_rule(name, _cell)
    return parser


def _image(renderer: Any, tokens: Any, index: int, options: Any, env: Any) -> str:
    source = tokens[index].attrs["src"]
    words = escape(tokens[index].content or source)
    return f'<a href="{escape(source)}" rel="noreferrer nofollow">{words}</a>'


def _link(renderer: Any, tokens: Any, index: int, options: Any, env: Any) -> str:
    tokens[index].attrSet("rel", "noreferrer nofollow")
    return str(renderer.renderToken(tokens, index, options, env))


def _heading(renderer: Any, tokens: Any, index: int, options: Any, env: Any) -> str:
    token = tokens[index]
    token.tag = f"h{min(6, int(token.tag[1]) + _HIGHEST_HEADING - 1)}"
    return str(renderer.renderToken(tokens, index, options, env))


def _cell(renderer: Any, tokens: Any, index: int, options: Any, env: Any) -> str:
    """The content security policy allows no `style`, which is how a column is aligned."""
    if style := tokens[index].attrs.pop("style", None):
        tokens[index].attrSet("class", style.replace("text-align:", "align-"))
    return str(renderer.renderToken(tokens, index, options, env))
