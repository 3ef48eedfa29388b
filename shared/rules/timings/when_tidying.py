"""Bringing what was typed to one spelling, so that the grammar has one form for each meaning."""

import re
import unicodedata

_ONES = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_TENS = {"twenty": 20, "thirty": 30, "forty": 40, "fifty": 50}
_NUMBERS = {word: number for number, word in enumerate((*_ONES, "ten", "eleven", "twelve"), 1)}
_NUMBERS |= {"fifteen": 15, "sixty": 60, "ninety": 90, **_TENS}
_NUMBER = rf"\b(?:({'|'.join(_TENS)}) (?:- )?(?=(?:{'|'.join(_ONES)})\b))?({'|'.join(_NUMBERS)})\b"
_HOUR = r"(\d\d?)(?= |$|[ap]m)"
_SYNONYMS = {
    r"(?:an? |1 )?hour and a half": "90 minutes",
    r"(?:a )?half (?:an |a |- )?hour": "30 minutes",
    r"(?:a )?quarter (?:of an |- )?hour": "15 minutes",
    r"half (?:- )?hourly": "every 30 minutes",
    r"an? (second|minute|min|hour|day|week) from now": r"1 \1 from now",
    r"(in|after) an? (second|minute|min|hour|day|week)": r"\1 1 \2",
    rf"half past {_HOUR}": r"\1:30",
    rf"(?:a )?quarter past {_HOUR}": r"\1:15",
    r"half past": "30 past",
    r"(?:a )?quarter past": "15 past",
    r"(?:at )?(?:the )?top of (?:every|each) hour": "hourly on the hour",
    r"(?:at )?(?:the )?top of the hour": "on the hour",
    r"(?:at )?(?:the )?(?:start|beginning)(?= of (?:\w+ )?(?:month|quarter))": "the first day",
    r"(?:at )?(?:the )?end(?= of (?:\w+ )?(?:month|quarter))": "the last day",
    r"m - f": "mon - fri",
}


def tidied(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).lower().replace("\u2019", "'")
    text = re.sub(r"(?<![a-z])([ap])\. ?m\b\.?", r"\1m", text)
    text = re.sub(r"(?<=[a-z])\.(?!\w)|[.!]\s*$|[()]", " ", text).replace("&", " and ")
    text = re.sub(r"(?<=\d{4}-\d\d-\d\d)t", " ", text)
    text = re.sub(r"[,/]|[-\u2010-\u2015]", lambda m: f" {m[0] if m[0] in ',/' else '-'} ", text)
    text = " ".join(text.replace("@", " at ").split())
    text = re.sub(_NUMBER, lambda m: str(_NUMBERS.get(m[1], 0) + _NUMBERS[m[2]]), text)
    for pattern, same in _SYNONYMS.items():
        text = re.sub(rf"(?<!\S){pattern}(?=$| |[ap]m)", same, text)
    return text
