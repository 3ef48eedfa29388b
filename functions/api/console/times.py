"""Instants and spans in words, in the reader's zone unless another is named."""

from datetime import date, datetime

from markupsafe import Markup

from functions.api.console.catalogue import entry, t
from functions.api.console.visits import current
from shared.rules.zones import iso, zone

_NEAR_DAYS = 150
_UNITS = (("days", 86_400), ("hours", 3600), ("minutes", 60), ("seconds", 1))


def local(at: datetime, timezone: str | None = None) -> datetime:
    return at.astimezone(zone(timezone) if timezone else current.get().zone)


def day(on: date, style: str = "day") -> str:
    """`style` names a pattern in the catalogue's `time.dates`. A distant day gets its year."""
    if style == "day" and abs((on - current.get().now.date()).days) > _NEAR_DAYS:
        style = "day_and_year"
    return t(
        f"time.dates.{style}",
        weekday=entry("time.weekdays")[on.weekday()],
        day=on.day,
        month=entry("time.months")[on.month - 1],
        long_month=entry("time.long_months")[on.month - 1],
        year=on.year,
    )


def clock(at: datetime, timezone: str | None = None, *, seconds: bool = False) -> str:
    return local(at, timezone).strftime("%H:%M:%S" if seconds else "%H:%M")


def moment(at: datetime, timezone: str | None = None, *, seconds: bool = False) -> str:
    """Such as "Today 09:00" or "Mon 8 Mar 09:00"."""
    on = local(at, timezone).date()
    near = entry("time.near").get(str((on - local(current.get().now, timezone).date()).days))
    return f"{near or day(on)} {clock(at, timezone, seconds=seconds)}"


def exact(at: datetime, timezone: str | None = None) -> str:
    shown = local(at, timezone)
    return f"{day(shown.date(), 'day_and_year')} {shown:%H:%M:%S} {shown.tzinfo}"


def span(seconds: float, parts: int = 2) -> str:
    """Its largest unit and the next, such as "4h 12m". `time.js` words it the same way."""
    whole = int(abs(seconds))
    first = next((n for n, (_, size) in enumerate(_UNITS) if whole >= size), len(_UNITS) - 1)
    words = []
    for unit, size in _UNITS[first : first + parts]:
        count, whole = divmod(whole, size)
        words.append(t(f"time.live.{unit}", n=count))
    return " ".join(words)


def milliseconds(count: float) -> str:
    if count < 1000:
        return t("time.milliseconds", n=round(count))
    return t("time.live.seconds", n=f"{count / 1000:.1f}") if count < 10_000 else span(count / 1000)


def when(at: datetime, timezone: str | None = None, *, seconds: bool = False) -> Markup:
    words = moment(at, timezone, seconds=seconds)
    return Markup('<time datetime="{}" title="{}">{}</time>').format(iso(at), exact(at), words)


def relative(at: datetime) -> str:
    ahead = (at - current.get().now).total_seconds()
    if ahead >= 1:
        return t("time.live.ahead", span=span(ahead))
    return t("time.live.ago", span=span(ahead, 1)) if ahead <= -60 else t("time.live.just_now")


def live(at: datetime, style: str = "ago") -> Markup:
    """Kept current by the browser. `style` is "ago", "countdown" or "left"."""
    ahead = (at - current.get().now).total_seconds()
    words = relative(at)
    if style == "left":
        words = t("time.live.left", span=span(max(0, ahead)))
    elif style == "countdown" and ahead < 1:
        words = t("time.live.due")
    tag = Markup('<time datetime="{}" title="{}" data-live="{}">{}</time>')
    return tag.format(iso(at), exact(at), style, words)
