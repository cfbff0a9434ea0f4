"""Times as people write them. In memory a time is seconds since the epoch; on disk it is UTC."""

import re
import time
from datetime import UTC, datetime, timedelta

from recall_vault.errors import VaultError

DAY = 86_400.0
_AGO = re.compile(r"(\d{1,5}) ?(min|h|d|w)[a-z]*(?: ago)?")
_UNIT_SECONDS = {"min": 60, "h": 3600, "d": DAY, "w": 7 * DAY}
_DAYS_BACK = {"today": 0, "yesterday": 1}
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)  # `fromtimestamp` fails before it on Windows
_EARLIEST = datetime(1, 1, 2, tzinfo=UTC).timestamp()
_LATEST = datetime(9999, 12, 31, tzinfo=UTC).timestamp()


def now() -> float:
    """To the millisecond, so that a time read back from a file equals the one that was written."""
    return int(time.time() * 1000) / 1000


def iso(moment: float) -> str:
    text = (_EPOCH + timedelta(milliseconds=round(moment * 1000))).isoformat(timespec="milliseconds")
    return text.removesuffix("+00:00").removesuffix(".000") + "Z"


def parse(text: str, field: str) -> float:
    """A written date or time. Without a zone it is local time; without a time, the start of that day."""
    try:
        try:
            written = datetime.fromisoformat(text.strip())
        except ValueError:
            written = _parse_spelled(text, field)
        return max(_EARLIEST, min(round(_seconds(written), 3), _LATEST))
    except (ValueError, OverflowError, OSError):
        raise VaultError(
            f"{field}: {text[:60]!r} is not a date. Write it like 2026-10-28 or 2026-10-28T10:00:00Z."
        ) from None


def parse_argument(text: str, field: str, *, end_of_day: bool = False) -> float:
    """As `parse`, plus `now`, `today`, `yesterday` and `3d`. `end_of_day` makes a bare date include its day."""
    word = text.strip().lower()
    if word == "now":
        return now()
    if ago := _AGO.fullmatch(word):
        return now() - int(ago[1]) * _UNIT_SECONDS[ago[2]]
    if word in _DAYS_BACK:
        text = datetime.fromtimestamp(now() - _DAYS_BACK[word] * DAY).date().isoformat()
    has_time = re.search(r":|\dt\d|\d ?[ap]m", word)
    return parse(text, field) + (DAY - 0.001 if end_of_day and not has_time else 0)


def age(moment: float) -> str:
    seconds = max(0.0, now() - moment)
    for unit, length in (("y", 365 * DAY), ("mo", 30 * DAY), ("d", DAY), ("h", 3600)):
        if seconds >= length:
            return f"{int(seconds / length)}{unit}"
    return f"{int(seconds / 60)}min"


def _seconds(written: datetime) -> float:
    try:
        return written.timestamp()
    except OSError:  # Windows knows no local time before 1970 or after 3000
        return written.replace(tzinfo=UTC).timestamp()


def _parse_spelled(text: str, field: str) -> datetime:
    from dateutil import parser

    spelled = re.sub("[年月]", "-", text[:80]).replace("日", " ").strip()
    year_first = bool(re.match(r"\d{4}", spelled))
    # Read twice, with different assumptions: whatever the text leaves open then shows as a difference.
    one = parser.parse(spelled, default=datetime(2000, 1, 1))
    other = parser.parse(spelled, default=datetime(2004, 3, 1), dayfirst=not year_first)
    if one.year != other.year:
        raise ValueError(text)
    if one != other:
        raise VaultError(f"{field}: {text!r} is ambiguous. Write it year first, like {one:%Y-%m-%d}.")
    return one
