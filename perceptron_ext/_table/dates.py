"""Dates and times of day as people spell them."""

import datetime as dt
import re
from typing import NamedTuple

import numpy as np

from .._core.types import Floats
from .arrow import Strings, distinct, from_numpy, pa, view, with_nan
from .cells import Words
from .errors import ColumnError, quoted
from .spelling import is_no_number

DAY = 86_400
_EPOCH = dt.date(1970, 1, 1).toordinal()
_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:size]: n for n, name in enumerate(_MONTH_NAMES.split(), 1) for size in (3, 4, 9)}

_TIME = (
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(:(?P<second>\d\d)([.,]\d+)?)? ?(?P<half>[ap]\.?m\.?)?"
    r" ?(?P<offset>Z|UTC|GMT|[+-]\d\d(:?\d\d)?)?"
)
_DATES = (
    r"(?P<year>\d{4})[-/.年](?P<month>\d\d?)[-/.月](?P<day>\d\d?)日?",
    r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",
    r"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?(?P<year>\d{4})",
    r"(?P<one>\d\d?)[-/](?P<other>\d\d?)[-/](?P<year>\d{4}|\d\d)",
    r"(?P<day>\d\d?)\.?[- ](?P<month>[a-z]{3,9})\.?,?[- ](?P<year>\d{4}|\d\d)",
    r"(?P<month>[a-z]{3,9})\.? (?P<day>\d\d?),? (?P<year>\d{4})",
)
_FORMS = [*(rf"{date}((T|,? +){_TIME})?" for date in _DATES), _TIME]


class Moments(NamedTuple):
    """Whole seconds as the clock on the wall shows them: since 1970, or since midnight for times of day."""

    seconds: Floats
    offsets: Floats | None  # from UTC, in seconds; NaN for a cell that states none
    is_time_of_day: bool
    day_first: bool | None  # the order in 3/4/2021, if the cells or the caller have settled it


def _fields(cell: str) -> dict[str, str] | None:
    for form in _FORMS if len(cell) < 48 else []:
        if found := re.fullmatch(form, cell, re.ASCII | re.IGNORECASE):
            return found.groupdict("")
    return None


def _seconds(fields: dict[str, str], day_first: bool | None) -> int | None:
    """None if there is no such day or time."""
    hour, minute, second = (int(fields[name] or 0) for name in ("hour", "minute", "second"))
    if fields["half"] and hour <= 12:
        hour = hour % 12 + 12 * (fields["half"][0] in "pP")
    if hour > 23 or minute > 59 or second > 60:
        return None
    time = 3600 * hour + 60 * minute + second
    if "year" not in fields:
        return time
    order = ("day", "month") if "day" in fields else ("one", "other") if day_first else ("other", "one")
    day, month, year = fields[order[0]], fields[order[1]], int(fields["year"])
    if len(fields["year"]) == 2:
        year += 2000 if year < 69 else 1900  # as in POSIX
    try:
        date = dt.date(year, int(month) if month.isdecimal() else _MONTHS.get(month.lower(), 0), int(day))
    except ValueError:
        return None
    return (date.toordinal() - _EPOCH) * DAY + time


def _offset(text: str) -> float:
    if not text:
        return np.nan
    digits = text[1:].replace(":", "") if text[0] in "+-" else "0"
    return (3600 * int(digits[:2]) + 60 * int(digits[2:] or 0)) * (-1 if text[0] == "-" else 1)


def is_date(cell: str) -> bool:
    """Whether it spells a date or a time of day, with the day and the month in either order."""
    fields = _fields(cell)
    return fields is not None and any(_seconds(fields, order) is not None for order in (True, False))


def _settle_order(cells: list[str], fields: list[dict[str, str] | None], words: Words) -> bool | None:
    """Whether the day comes first. A number over 12 shows it."""
    doubtful = None
    for place, found in enumerate(fields):
        if found and "one" in found and (one := int(found["one"])) != (other := int(found["other"])):
            if max(one, other) > 12:
                return one > other
            doubtful = place if doubtful is None else doubtful
    if doubtful is None:
        return None
    problem = f"{quoted(cells[doubtful])} could have the day or the month first, and no cell shows which."
    remedy = "Convert the column to dates, or write them as 2021-03-04."
    raise ColumnError(problem, remedy, words.first_row(doubtful), "date order")


def parse_moments(words: Words, day_first: bool | None = None) -> Moments:
    """The moments of the distinct cells."""
    try:  # Arrow reads ISO dates with no offset, which are the usual ones, far faster
        stamps = words.distinct.cast(pa.timestamp("us"))
        return Moments(with_nan(view(stamps, np.int64) // 10**6 * 1.0, stamps), None, False, day_first)
    except pa.ArrowInvalid:
        pass
    cells = [(cell or "").strip() for cell in words.distinct.to_pylist()]
    fields = [_fields(cell) for cell in cells]
    if day_first is None:
        day_first = _settle_order(cells, fields, words)
    n_times = sum("year" not in found for found in fields if found)
    is_time_of_day = 2 * n_times > sum(map(bool, fields))
    seconds = [_seconds(f, day_first) if f and ("year" not in f) == is_time_of_day else None for f in fields]
    for place, cell in enumerate(cells):
        if seconds[place] is None and not is_no_number(cell) and cell != "NaT":
            what = "time of day" if is_time_of_day else "date"
            raise ColumnError(f"{quoted(cell)} is not a {what}.", "Correct the cell.", words.first_row(place))
    offsets = np.array([_offset(found["offset"] if found else "") for found in fields], np.float64)
    return Moments(np.array(seconds, np.float64), offsets, is_time_of_day, day_first)


def parse_dates(cells: Strings, day_first: bool | None) -> object:
    """Spelled dates as Arrow timestamps, for a caller who knows whether the day comes first."""
    words = Words(*distinct(cells))
    seconds = parse_moments(words, day_first).seconds.take(words.codes)
    return from_numpy(np.nan_to_num(seconds).astype(np.int64).view("M8[s]"), ~np.isnan(seconds))
