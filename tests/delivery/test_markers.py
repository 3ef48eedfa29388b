import pytest
from hypothesis import given
from hypothesis import strategies as st

from shared.rules.markers import for_readers, is_quiet

REPORT = ("The disk is nearly full. " * 20).strip()


@pytest.mark.parametrize(
    "output",
    [
        "[SILENT]",
        "\ufeff \n[SILENT]\r\n",
        "[silent]",
        "**[SILENT]**",
        "`[SILENT]`",
        "\\[SILENT\\]",
        "```\n[SILENT]\n```",
        "[SILENT] Nothing new today.",
        f"[SILENT] {REPORT}",
        "I checked the inbox and found nothing.\n\n[SILENT]",
        "HEARTBEAT_OK",
        "HEARTBEAT_OK.",
        "**HEARTBEAT_OK**",
        "All clear.\r\nHEARTBEAT_OK",
    ],
)
def test_these_say_that_there_is_nothing_to_say(output):
    assert is_quiet(output)
    assert for_readers(output) is None


@pytest.mark.parametrize(
    ("output", "read"),
    [
        ("Hello", "Hello"),
        ("[SEND] Hello", "Hello"),
        ("\n**[SEND]**\n\n**Hello**", "**Hello**"),
        ("[SEND]**Hello**", "**Hello**"),
        ("[send]: Hello", "Hello"),
        ("[SEND] Hello\n[SILENT]", "Hello"),
        ("Here it is.\n[SEND] Hello", "Here it is.\nHello"),
        ("The site is down. [SILENT]", "The site is down."),
        ("Not [SILENT] today: the site is down.", "Not today: the site is down."),
        (f"HEARTBEAT_OK\n{REPORT}", REPORT),
        (f"{REPORT}\n[SILENT]", REPORT),
        ("[Send](https://example.com) the form", "[Send](https://example.com) the form"),
        ("HEARTBEAT_OKAY is no marker", "HEARTBEAT_OKAY is no marker"),
        ("The probe never printed HEARTBEAT_OK", "The probe never printed HEARTBEAT_OK"),
        ("[SEND]", None),
        ("  ", None),
        (None, None),
    ],
)
def test_these_are_passed_on_without_their_markers(output, read):
    assert not is_quiet(output)
    assert for_readers(output) == read


@given(st.lists(st.sampled_from(["[SILENT]", "[SEND]", "[SE", "ND]", "*", " ", "\n", "a"])))
def test_no_marker_reaches_a_reader(pieces):
    read = for_readers("".join(pieces)) or ""

    assert "[SILENT]" not in read
    assert "[SEND]" not in read
