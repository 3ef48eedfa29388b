"""Reading a crontab. Each command becomes an instruction."""

import re
from collections import Counter
from collections.abc import Iterator

from infra.cli.text import one_line
from infra.moving.drafts import Draft, Left
from shared.rules.errors import Invalid
from shared.rules.timings.cron import read_cron
from shared.rules.zones import find_zone

_VARIABLE = re.compile(r"""(?:export\s+)?["']?([A-Za-z_]\w*)["']?\s*=\s*(.*)""")
_JOB = re.compile(r"-?(@\w+|[\d*~]\S*(?:\s+\S+){4})(?:\s+(.*))?")
_LEGEND = re.compile(r"(?i)\b(m|min(ute)?s?)\W+(h|h(ou)?rs?)\W+(dom|day)|^[\W_]*$|^[|│]|-{4}")
_A_FIELD = re.compile(r"(?i)[*?]\S*|\d{4}|([0-7]|sun|mon|tue|wed|thu|fri|sat)([-,#/]\S+|l)?")
_MOST_COMMENT_LINES = 3
"""More than this above a line is a preamble, and no name for it."""
_LONGEST_NAME = 100


def read_crontab(text: str, timezone: str | None, *, system: bool) -> Iterator[Draft | Left]:
    """`timezone` is the machine's. A `system` crontab has a user before each command."""
    comments: list[str] = []
    zone: str | Invalid | None = timezone
    repeats = Counter[str]()
    for number, whole in enumerate(text.split("\n"), 1):
        line, place = whole.strip(), f"line {number}"
        if line.startswith("#"):
            comments.append(line.strip("#").strip())
            continue
        above, comments = comments, []
        if variable := _VARIABLE.fullmatch(line):
            if variable[1] == "CRON_TZ":
                zone = _zone(variable[2], timezone, number)
            else:
                # Its value may be a secret, and is not repeated.
                yield Left(place, variable[1], _about_variable(variable[1]), matters=False)
        elif line:
            try:
                fields = _routine(line, above, zone, system=system)
            except Invalid as refusal:
                yield Left(place, one_line(line, 60), refusal.detail.removeprefix("cron: "))
                continue
            identity = f"{fields['cron']}\0{fields['instruction']}"
            repeats[identity] += 1
            yield Draft(place, f"{identity}\0{repeats[identity]}", fields)


def _routine(
    line: str, comments: list[str], zone: str | Invalid | None, *, system: bool
) -> dict[str, str | None]:
    if not (job := _JOB.fullmatch(line)):
        raise Invalid("Give five fields and a command, such as: 0 9 * * 1-5 Write the digest.")
    cron, command = " ".join(job[1].split()), job[2] or ""
    if cron.lower() == "@reboot":
        raise Invalid("Routines never boots. Give it a time, or start it with `routines run`.")
    command = "".join(command.split(None, 1)[1:]) if system else command
    if not command:
        raise Invalid("There is no command after the five fields. Add one.")
    if _A_FIELD.fullmatch(command.split()[0]):
        raise Invalid("This has a sixth field, for seconds or the year. Give five.")
    if isinstance(zone, Invalid):
        raise zone
    read_cron(cron, zone)
    instruction = command.replace(r"\%", "%")
    name = one_line(_name_in(comments) or instruction, _LONGEST_NAME)
    return {"description": name, "instruction": instruction, "cron": cron, "timezone": zone}


def _name_in(comments: list[str]) -> str:
    """Those below the last that is a legend, a rule or a line that has been switched off."""
    own: list[str] = []
    for comment in comments:
        job = _JOB.fullmatch(comment)
        switched_off = job and all(map(_looks_like_a_field, job[1].split()[:2]))
        other = switched_off or _LEGEND.search(comment) or _VARIABLE.fullmatch(comment)
        own = [] if other else [*own, comment]
    return " ".join(own) if len(own) <= _MOST_COMMENT_LINES else ""


def _looks_like_a_field(word: str) -> bool:
    return bool(re.fullmatch(r"@\w+|[\d*,/~-]+", word))


def _zone(value: str, machine: str | None, number: int) -> str | Invalid | None:
    name = value.partition("#")[0].strip().strip("\"'“”\u2018\u2019").removeprefix(":")
    if not name:
        return machine
    cure = "Use an IANA name, such as Europe/Paris."
    return find_zone(name) or Invalid(f"CRON_TZ on line {number} names no zone. {cure}")


def _about_variable(name: str) -> str:
    if name == "TZ":
        return "This sets no schedule's zone in cron. If it should, use CRON_TZ or --timezone."
    return "A variable for cron's own shell, which an agent does not have."
