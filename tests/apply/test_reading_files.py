import json
import unicodedata
from datetime import timedelta

import pytest

from infra.agent_files.compiling import compile_files
from infra.agent_files.mistakes import Mistakes
from infra.agent_files.printing import printable
from shared.rules.errors import Invalid
from tests.support.clock import START

CLEAN = """\
---
timezone: Europe/Paris
automations:
  brève:
    schedule: daily at 08:00
    message: |
      Écris la brève.
      Deux lignes.
---
Tu es concis.

---
Toujours.
"""


def automation(files, text):
    files.write("automations:\n  one:\n" + "".join(f"    {line}\n" for line in text.split("\n")))
    return files.compile().manifest["agents"][0]["automations"][0]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\n\n" + text.rstrip(),
        lambda text: text.replace("\n", " \t\n"),
        lambda text: text.replace("  ", "\xa0\xa0").replace(": ", ":\xa0"),
        lambda text: "# Reviewed monthly\n" + text.replace("---\n", "---  \n", 2),
        lambda text: text.replace("  brève:", unicodedata.normalize("NFD", "  brève:")),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(files, saved):
    files.write(CLEAN, "clean/café/agent.md")
    files.write(saved(CLEAN).encode(), unicodedata.normalize("NFD", "saved/café/Agent.md"))

    [agent] = files.compile("saved").manifest["agents"]

    [clean] = files.compile("clean").manifest["agents"]
    assert agent | {"whereabouts": None} == clean | {"whereabouts": None}
    assert (agent["name"], agent["system_prompt"]) == ("café", "Tu es concis.\n\n---\nToujours.")
    assert agent["automations"][0]["instruction"] == "Écris la brève.\nDeux lignes."


def test_an_unquoted_value_means_what_it_looks_like(files):
    wanted = "{on: on, at: 12:30, country: NO, zip: 01234, day: 2027-03-01, n: 1, yes: true}"
    one = automation(files, f"trigger: 404\nmessage: 1.10\nannounce: on\nfilter: {wanted}")

    assert (one["event"]["type"], one["instruction"], one["announce"]) == ("404", "1.10", True)
    assert json.dumps(one["event"]["filter"]) == json.dumps(
        {"on": "on", "at": "12:30", "country": "NO", "zip": "01234", "day": "2027-03-01"}
        | {"n": 1, "yes": True}
    )


def test_letter_case_and_quotes_do_not_matter_where_the_meaning_is_plain(files):
    files.write("""
        runner: {kind: Echo}
        mutability: Approval
        time_limit: "600"
        coach: "true"
        capabilities: mirror, desk
        automations:
          one: {trigger: t, delivery: Silent}  # a comment
    """)

    [agent] = files.compile().manifest["agents"]

    assert (agent["runner"], agent["mutability"]) == ({"kind": "echo"}, "approval")
    assert (agent["time_limit"], agent["coach"]) == (600, True)
    [one] = agent["automations"]
    assert (one["delivery"], one["capabilities"]) == ("silent", ["mirror", "desk"])


def test_a_window_needs_no_quotes_on_its_times(files):
    window = "{timezone: UTC, start: 08:00, end: 17:30, max_wakes: 2}"

    one = automation(files, f"schedule:\n  window: {window}")

    assert (one["window"]["start"], one["window"]["end"]) == ("08:00", "17:30")


def test_automations_can_share_keys_through_an_alias(files):
    files.write("""
        automations:
          a: &usual {schedule: hourly, message: Look.}
          b: {<<: *usual, message: Look again.}
    """)

    automations = files.compile().manifest["agents"][0]["automations"]

    assert [(each["when"], each["instruction"]) for each in automations] == [
        ("hourly", "Look."),
        ("hourly", "Look again."),
    ]


ONE = "automations:\n  one:\n    schedule: hourly\n"


@pytest.mark.parametrize(
    ("text", "line", "said"),
    [
        (ONE + "    mesage: Hi", 4, "mesage: There is no such key here. Did you mean message?"),
        ("---\nname: a\nautomation:\n---", 3, "Did you mean automations?"),
        (ONE + "  one:\n    trigger: a", 4, "one: This key is on line 2 too"),
        (ONE + "    trigger: a", 2, "a schedule and a trigger"),
        ("automations:\n  one:\n    message: Hi", 2, "Add a schedule"),
        ("automations:\n  one:\n    cron: 0 9 * * *", 3, "Put it under schedule"),
        ("automations:\n  one:\n    schedule: whenever", 3, "schedule:"),
        ("automations:\n  one:\n    schedule:\n      cron: 0 9 31 2 *", 4, "cron:"),
        ("automations:\n  one:\n    schedule:\n      cron: */5 * * * *", 4, "put it in quotes"),
        (ONE + "    message: Note: this", 4, "put it in quotes"),
        (ONE + '    message: "Open\n    skill: a', 4, "not YAML"),
        (ONE + "    message: Écris à #general", 4, "reads #general as a comment"),
        (ONE + "    delivery: #ops", 4, "reads #ops as a comment"),
        ("```yaml\nname: a\n```", 1, "backticks"),
        ("runner:\n  url: a\n  kind: http", 3, "Use one of 'webhook'"),
        (ONE + "\tmessage: Hi", 4, "spaces, not tabs"),
        (ONE + "    time_limit: 5", 4, "time_limit:"),
        ("\ntimezone: Mars/Base", 2, "Use an IANA name"),
        ("runner:\n  kind: webhook\n  url: http://a.test\n  heders: {}", 4, "heders:"),
        ("runner:\n  kind: webhook\n  url: ${WHERE}", 3, "WHERE is not set"),
        ("mutability:\n  automation: approval", 1, "Did you mean automations?"),
        ("capabilities: [a]\nautomations:\n  one:\n    trigger: t\n    connection: b", 5, "Add it"),
        ("channels: ops\n" + ONE + "    delivery: silnet", 5, "not among the channels"),
        ("automations:\n  - schedule: hourly", 1, "keys and their values"),
        ("name: a\n---\nThe prompt.", 2, "needs a --- above it"),
        ("name: !!python/object:os.getcwd []", 1, "tags are not read"),
        ("You are helpful.", 1, "Begin with settings"),
        ("", 1, "Begin with settings"),
        ("name: a\ndescription: café".encode("cp1252"), 2, "Save the file as UTF-8"),
        pytest.param("name: " + "[" * 40 + "]" * 40, 1, "Flatten it", id="deep"),
        pytest.param(
            "a0: &a0 [x]\n"
            + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 10}]\n" for n in range(9)),
            6,
            "Use fewer",
            id="aliases",
        ),
    ],
)
def test_a_mistake_names_its_file_its_line_and_its_cure(files, text, line, said):
    file = files.write(text if isinstance(text, bytes) else text.encode())

    with pytest.raises(Mistakes) as refused:
        files.compile()

    assert refused.value.detail.startswith(f"{file}:{line}: ")
    assert said in refused.value.detail


def test_the_mistakes_of_all_files_come_together(files):
    files.write("nmae: a", "a/agent.md")
    files.write("name: Same", "b/agent.md")
    files.write("name: same", "c/agent.md")
    files.write("mutability: disabled", "b/subagents/d/agent.md")
    files.write("not: ours", "node_modules/e/agent.md")

    with pytest.raises(Mistakes) as refused:
        files.compile()

    assert [each.file.parent.name for each in refused.value.mistakes] == ["a", "d", "c"]
    with pytest.raises(Invalid, match="is a subagent"):
        files.compile("b/subagents/d")


def test_the_printed_manifest_has_crons_and_no_secrets_and_never_varies(files):
    files.write("""
        timezone: America/Chicago
        runner:
          kind: webhook
          url: ${AGENT_URL}
          headers: {Authorization: "Bearer ${AGENT_TOKEN}", X-Key: written-out}
        channels:
          ops: {kind: slack, url: "https://hooks.slack.test/written-out"}
        automations:
          brief: {schedule: daily at 08:00}
          abroad: {schedule: daily at 9 Europe/Paris}
          bare: {schedule: 0 7 * * 1}
          soon: {schedule: in 20 minutes}
          past: {schedule: {at: 2020-01-01T00:00:00Z}}
    """)

    today, later = (
        printable(compile_files(files.folder, None, now).manifest, now)
        for now in (START, START + timedelta(days=3, minutes=7))
    )

    [agent] = today["agents"]
    assert today == later
    assert [(each["cron"], each["timezone"]) for each in agent["automations"][:3]] == [
        ("0 8 * * *", "America/Chicago"),
        ("0 9 * * *", "Europe/Paris"),
        ("0 7 * * 1", "America/Chicago"),
    ]
    assert agent["runner"]["headers"]["Authorization"] == "Bearer ${AGENT_TOKEN}"
    assert "written-out" not in json.dumps(today)
