import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shared.rules.services import discord, slack
from shared.rules.services.parts import MOST_PARTS, in_parts

LINK = "https://routines.test/run"


@pytest.mark.parametrize(
    ("markdown", "mrkdwn"),
    [
        ("**bold**, *slanted* and ~~gone~~", "*bold*, _slanted_ and ~gone~"),
        ("# The **big** news\nText", "*The big news*\n\nText"),
        ("[docs](https://example.com/?a=1&b=2)", "<https://example.com/?a=1&amp;b=2|docs>"),
        ("<https://example.com>", "<https://example.com>"),
        ("![chart](https://example.com/c.png)", "<https://example.com/c.png|chart>"),
        ("- one\n- two\n  - deep\n\nAfter", "• one\n• two\n    • deep\n\nAfter"),
        ("3. three\n4. four", "3. three\n4. four"),
        ("> quoted\n> twice", "> quoted\n> twice"),
        ("```python\nif a < b: **c**\n```", "```\nif a &lt; b: **c**\n```"),
        ("`**a** & b`", "`**a** &amp; b`"),
        ("| A | B |\n|---|---|\n| 1 | **2** |", "*A* | *B*\n1 | *2*"),
        ("snake_case_name and 2 * 3\r\nnext", "snake_case_name and 2 * 3\nnext"),
        ("ops@here.example", "ops@here.example"),
    ],
)
def test_markdown_is_converted_for_slack(markdown, mrkdwn):
    assert slack.to_mrkdwn(markdown) == mrkdwn


@pytest.mark.parametrize(
    "output",
    [
        "@everyone @channel @here",
        "<!everyone> <!channel|all> <@U123> <!subteam^S1>",
        "&lt;!here&gt;",
        "[all](!everyone) [you](@U123)",
        "[a> <!here](https://example.com)",
        "`<!here>`\n```\n<!channel>\n```",
    ],
)
def test_nothing_pings_anyone_on_slack(output):
    [body] = slack.output_bodies(output, LINK)
    notice = slack.notice_body(output, output, None)

    assert not re.search(r"<[!@#]|@(everyone|channel|here)", body["text"] + notice["text"])


def test_discord_is_told_to_ping_nobody():
    bodies = [*discord.output_bodies("@everyone " * 500, LINK), discord.notice_body("a", "b", LINK)]

    assert [body["allowed_mentions"] for body in bodies] == [{"parse": []}] * 4


def test_a_code_block_that_is_cut_is_closed_and_opened_again():
    parts = in_parts("Before\n```\n" + "line of code\n" * 30 + "```\nAfter", 200, LINK)

    assert [part.count("```") for part in parts] == [2, 2, 2]
    assert "".join(parts).count("line of code") == 30


@pytest.mark.parametrize("service", [slack, discord])
@pytest.mark.parametrize("unit", ["word ", "🙂", "&", "*a ", "> ", "- a\n", "```\n"])
def test_the_longest_output_fits_in_ten_messages(service, unit):
    bodies = service.output_bodies(unit * (100_000 // len(unit)), LINK)

    texts = [body.get("text") or body["content"] for body in bodies]
    assert len(texts) <= MOST_PARTS
    assert max(len(text.encode("utf-16-le")) // 2 for text in texts) <= service.LIMIT
    assert texts[-1].endswith(LINK)


@given(st.text("ab 🙂\n", max_size=200))
def test_cutting_loses_nothing_but_spaces(text):
    parts = in_parts(text, 100, LINK)

    assert "".join("".join(parts).split()) == "".join(text.split())
    assert all(part.strip() and len(part.encode("utf-16-le")) <= 200 for part in parts)
