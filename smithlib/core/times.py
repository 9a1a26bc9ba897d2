"""Times as people type them."""

from __future__ import annotations

from .errors import InputError
from .model import now_ms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from datetime import date

    When = date | int | str

_UNIT_NAMES = {
    1: "s sec secs second seconds",
    60: "m min mins minute minutes",
    3600: "h hr hrs hour hours",
    86_400: "d day days",
    7 * 86_400: "w week weeks",
    30 * 86_400: "mo month months",
    365 * 86_400: "y year years",
}


def to_ms(when: When, end_of_day: bool = False) -> int:
    """Milliseconds since 1970. Times without a zone are local; a bare date is the start or end of that day."""
    if isinstance(when, int):
        return when
    if not isinstance(when, str):
        if hasattr(when, "timestamp"):
            return round(float(when.timestamp()) * 1000)
        if not hasattr(when, "isoformat"):
            raise InputError(f"{when!r} is not a time: give a datetime, a date, text or whole milliseconds")
        when = when.isoformat()
    text = when.strip().lower()
    if text == "now":
        return now_ms()
    unit = text.lstrip("0123456789.")
    for seconds, names in _UNIT_NAMES.items():
        if unit.removesuffix("ago").strip() in names.split():
            try:
                return now_ms() - round(float(text.removesuffix(unit)) * seconds * 1000)
            except (ValueError, OverflowError):
                break
    try:
        return _calendar_ms(text, end_of_day)
    except (ValueError, OverflowError):
        raise InputError(
            f"{when!r} is not a time: use 7d, 2h, today, yesterday, YYYY-MM-DD or YYYY-MM-DDTHH:MM"
        ) from None


def _calendar_ms(text: str, end_of_day: bool) -> int:
    import re
    from datetime import date, datetime, time, timedelta

    if text in ("today", "yesterday"):
        day = date.today() - timedelta(days=text == "yesterday")
    else:
        # With the year first, the order of month and day is not in doubt, whatever separates them.
        if written := re.match(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?!\d)", text):
            text = "{}-{:0>2}-{:0>2}".format(*written.groups()) + text[written.end() :]
        if len(text) > len("YYYY-MM-DD"):
            return to_ms(datetime.fromisoformat(text.upper()))
        day = date.fromisoformat(text)
    return to_ms(datetime.combine(day + timedelta(days=end_of_day), time())) - end_of_day
