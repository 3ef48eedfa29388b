"""When a run is worth telling people about, and the words for its figures."""

from datetime import timedelta

from shared.rules.budgets import dollars

MOST_ANNOUNCEMENTS = 20
"""For one routine in a day. The rest go in hourly summaries."""
FAILURES_WORTH_TELLING = 2
_UNITS = (("d", 86_400), ("h", 3600), ("min", 60), ("s", 1))


def cost_in_words(cost_usd: float | None) -> str:
    return "not measured" if cost_usd is None else dollars(cost_usd)


def span_in_words(span: timedelta) -> str:
    """In its two largest units, such as `2 h 5 min`."""
    seconds, words = span.total_seconds(), []
    if seconds < 10:
        return f"{max(seconds, 0):.1f} s"
    for unit, size in _UNITS:
        count, seconds = divmod(seconds, size)
        if count:
            words.append(f"{count:.0f} {unit}")
    return " ".join(words[:2])
