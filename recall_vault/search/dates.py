"""Dates that a question names: "in May", "on 8 May 2023", "last week", "3天前"."""

import re
from collections.abc import Callable
from datetime import date, datetime, timedelta

from recall_vault.search.terms import fold

_MONTH_NAMES = (
    "january february march april may june july august september october november december",
    "janeiro fevereiro marco abril maio junho julho agosto setembro outubro novembro dezembro",
)
_MONTHS = {name: number for names in _MONTH_NAMES for number, name in enumerate(names.split(), 1)}
_SPELLED = re.compile(
    rf"\b(?:(?P<lead>in|of|during|on|since|early|late|mid|last|em|de) |(?P<day>\d\d?)(?:st|nd|rd|th)? (?:of |de )?)?"
    rf"(?P<month>{'|'.join(_MONTHS)})\b(?: (?P<day_after>\d\d?)(?:st|nd|rd|th)?\b)?(?:,? ?(?:de )?(?P<year>\d{{4}}))?"
)
_NUMERIC = re.compile(r"(?:(?P<year>\d{4})[-年]|(?=\d\d?月))(?P<month>\d\d?)(?:月|-|\b)(?P<day>\d\d?)?")
_YEAR = re.compile(r"\b(?:in|during|of|em) ((?:19|20)\d\d)\b|((?:19|20)\d\d)年")
_COUNTS = {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "两": 2, "一": 1, "三": 3}
_UNIT_DAYS = {"day": 1, "dia": 1, "天": 1, "week": 7, "semana": 7, "周": 7, "month": 30, "mes": 30, "个月": 30}
_AMOUNT = rf"(\d{{1,3}}|{'|'.join(_COUNTS)}) ?({'|'.join(_UNIT_DAYS)})(?:e?s)?"
_AGO = re.compile(rf"{_AMOUNT}(?: ago| atras|前)|\bha {_AMOUNT}")
_DAYS_BACK = {
    r"\btoday\b|\bhoje\b|今天": (0, 0),
    r"\byesterday\b|\bontem\b|昨天": (1, 1),
    r"\bthis week\b|\besta semana\b|这周|本周": (7, 0),
    r"\b(?:last|past) week|\bsemana passada\b|上周": (14, 1),
    r"\b(?:last|past) month\b|\bmes passado\b|上个月": (61, 7),
}
# Things are often written down a few days after they happen.
_GRACE_DAYS = 3

Period = Callable[[float], bool]


def named_period(query: str, now: float) -> Period | None:
    """A test of whether a time falls in the period that the query names, if it names one."""
    text = fold(query)
    for found in (*_SPELLED.finditer(text), *_NUMERIC.finditer(text)):
        parts = found.groupdict()
        day, year = int(parts["day"] or parts.get("day_after") or 0), int(parts["year"] or 0)
        month = _MONTHS.get(parts["month"]) or int(parts["month"])
        if 1 <= month <= 12 and (day or year or parts.get("lead", "numeric")):  # a bare "may" is a verb
            return _on_calendar(year, month, day)
    if year_only := _YEAR.search(text):
        return _on_calendar(int(year_only[1] or year_only[2]), 0, 0)
    if ago := _AGO.search(text):
        count, unit = filter(None, ago.groups())
        days, slack = (_COUNTS.get(count) or int(count)) * _UNIT_DAYS[unit], _UNIT_DAYS[unit] // 2
        return _days_back(now, days + slack, days - slack)
    return next((_days_back(now, *span) for words, span in _DAYS_BACK.items() if re.search(words, text)), None)


def _on_calendar(year: int, month: int, day: int) -> Period:
    def matches(when: date) -> bool:
        return year in (0, when.year) and month in (0, when.month) and day in (0, when.day)

    return lambda moment: any(matches(_day_of(moment) - timedelta(back)) for back in range(_GRACE_DAYS + 1))


def _days_back(now: float, most: int, least: int) -> Period:
    return lambda moment: least <= (_day_of(now) - _day_of(moment)).days <= most


def _day_of(moment: float) -> date:
    return datetime.fromtimestamp(min(max(moment, 7 * 86_400), 2**34)).date()  # all that Windows can convert
