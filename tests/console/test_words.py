import re
from pathlib import Path

import pytest

from functions.api import console
from functions.api.console.catalogue import entry
from functions.api.console.forms import Form
from functions.api.console.markdown import markdown
from shared.rules.errors import Invalid

FOLDER = Path(console.__file__).parent
TEMPLATES = sorted(FOLDER.glob("templates/**/*.html"))


def test_every_key_that_is_asked_for_is_in_the_catalogue():
    sources = "".join(path.read_text() for path in [*TEMPLATES, *FOLDER.glob("**/*.py")])
    keys = set(re.findall(r"""\b(?:t|entry)\(\s*["'](\w+\.[\w.-]*\w)["']\s*[,)]""", sources))

    assert len(keys) > 200
    assert all(entry(key) for key in keys)


def test_no_template_has_words_of_its_own():
    def words_in(path):
        markup = re.sub(r"\{#.*?#\}|\{%.*?%\}|\{\{.*?\}\}", "", path.read_text(), flags=re.S)
        return re.findall(r"[A-Za-z]{2,}", re.sub(r"<[^>]*>|&\w+;", " ", markup))

    assert {path.name: words_in(path) for path in TEMPLATES if words_in(path)} == {}


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script> <img src=x onerror=alert(1)>",
        "[a](javascript:alert(1)) [b](data:text/html,x) [c](/console/sign-out)",
        "![tracker](https://elsewhere.test/pixel.png)",
        '![x" onload="y](https://elsewhere.test/a"b)',
        "| a |\n|--:|\n| b |",
    ],
)
def test_markdown_makes_no_script_image_style_or_odd_link(text):
    tags = re.findall(r"<[^>]*>", markdown(text))

    assert not [tag for tag in tags if re.search(r"<script|<img|style=|\son\w+=", tag)]
    assert all(link.startswith("https://") for link in re.findall(r'href="([^"]*)', "".join(tags)))


def test_markdown_keeps_what_agents_write():
    shown = markdown("# Digest\n\n- **two** new\n\n![chart](https://example.com/c.png)")

    assert "<h3>Digest</h3>" in shown
    assert "<li><strong>two</strong> new</li>" in shown
    assert '<a href="https://example.com/c.png" rel="noreferrer nofollow">chart</a>' in shown


def test_a_refusal_of_several_fields_is_shared_out_among_them():
    form = Form({"name": "", "url": ""})
    form.refuse(
        Invalid("name: Too short. Add more. runner.url: Not a URL. other: No.", field="name")
    )

    assert form.errors == {"name": "Too short. Add more.", "url": "Not a URL."}
    assert form.error == "other: No."


def test_numbers_and_lines_are_read_as_people_type_them():
    form = Form.decode("n=+1%2C800+&usd=%242.50&text=a%0D%0Ab")

    assert (form.whole("n"), form.amount("usd"), form["text"]) == (1800, 2.5, "a\nb")
