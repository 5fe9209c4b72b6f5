"""Dates and times of day as people spell them."""

import datetime as dt
import math
import re
from typing import NamedTuple

import numpy as np

from .._core.types import Array, Floats
from .arrow import Strings, distinct, from_numpy, pa, pc, view, with_nan
from .cells import Words
from .errors import ColumnError, quoted
from .spelling import is_no_number

DAY = 86_400
_EPOCH = dt.date(1970, 1, 1).toordinal()
_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:size]: n for n, name in enumerate(_MONTH_NAMES.split(), 1) for size in (3, 4, 9)}

#: A cell's date and time, of which either may be empty. Python and Arrow read this pattern alike.
_HALVES = r"(?s)^\s*(?P<date>.*?)(?:(?:^|T|,?\s+)(?P<time>\d\d?:\d\d.*?))?\s*$"
_TIME = r"(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)? ?(?:([ap])\.?m\.?)? ?(?:(Z|UTC|GMT)|([+-])(\d\d)(?::?(\d\d))?)?"
_DATES = (
    r"(?P<year>\d{4})[-/.年](?P<month>\d\d?)[-/.月](?P<day>\d\d?)日?",
    r"(?P<year>\d{4})-(?P<month>\d\d)(?P<day>)",
    r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",
    r"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?(?P<year>\d{4})",
    r"(?P<one>\d\d?)[-/](?P<other>\d\d?)[-/](?P<year>\d{4}|\d\d)",
    r"(?P<day>\d\d?)\.?[- ](?P<month>[a-z]{3,9})\.?,?[- ](?P<year>\d{4}|\d\d)",
    r"(?P<month>[a-z]{3,9})\.? (?P<day>\d\d?),? (?P<year>\d{4})",
)
_FLAGS = re.ASCII | re.IGNORECASE


class Moments(NamedTuple):
    """Whole seconds as the clock on the wall shows them: since 1970, or since midnight for times of day."""

    seconds: Floats
    offsets: Floats | None  # from UTC, in seconds; NaN for a cell that states none
    is_time_of_day: bool
    day_first: bool | None  # the order in 3/4/2021, if the cells or the caller have settled it


def _fields(date: str) -> dict[str, str]:
    """The parts of a date by name, or none if it has no known form."""
    return next((found.groupdict() for form in _DATES if (found := re.fullmatch(form, date, _FLAGS))), {})


def _midnight(fields: dict[str, str], day_first: bool | None) -> float:
    """The seconds from 1970 to a date, or NaN if there is no such day."""
    if not fields:
        return math.nan
    order = ("day", "month") if "day" in fields else ("one", "other") if day_first else ("other", "one")
    day, month, year = fields[order[0]], fields[order[1]], int(fields["year"])
    if len(fields["year"]) == 2:
        year += 2000 if year < 69 else 1900  # as in POSIX
    try:
        date = dt.date(year, int(month) if month.isdecimal() else _MONTHS.get(month.lower(), 0), int(day or 1))
    except ValueError:
        return math.nan
    return (date.toordinal() - _EPOCH) * DAY


def _clock(time: str) -> tuple[float, float]:
    """The seconds since midnight, or NaN if there is no such time; and the offset from UTC, or NaN if it has none."""
    if not (found := re.fullmatch(_TIME, time or "0:00", _FLAGS)):
        return math.nan, math.nan
    half, utc, sign = found.group(4, 5, 6)
    hour, minute, second, hours_east, minutes_east = (int(digits or 0) for digits in found.group(1, 2, 3, 7, 8))
    if half and hour <= 12:
        hour = hour % 12 + 12 * (half in "pP")
    offset = (3600 * hours_east + 60 * minutes_east) * (-1 if sign == "-" else 1) if sign or utc else math.nan
    seconds = 3600 * hour + 60 * minute + second
    return seconds if seconds <= DAY and minute < 60 and second <= 60 else math.nan, offset


def is_date(cell: str) -> bool:
    """Whether it spells a date or a time of day, with the day and the month in either order."""
    if not 0 < len(cell) < 64 or not (halves := re.match(_HALVES, cell)):
        return False
    date, time = halves.groups("")
    is_day = not date or any(not math.isnan(_midnight(_fields(date), order)) for order in (True, False))
    return is_day and not math.isnan(_clock(time)[0])


def _settle_order(dates: list[str], fields: list[dict[str, str]], words: Words, codes: Array) -> bool | None:
    """Whether the day comes first. A number over 12 shows it. `codes` has the date of each distinct cell."""
    doubtful = None
    for place, found in enumerate(fields):
        if "one" in found and (one := int(found["one"])) != (other := int(found["other"])):
            if max(one, other) > 12:
                return one > other
            doubtful = place if doubtful is None else doubtful
    if doubtful is None:
        return None
    problem = f"{quoted(dates[doubtful])} could have the day or the month first, and no cell shows which."
    remedy = "Convert the column to dates, or write them as 2021-03-04."
    raise ColumnError(problem, remedy, words.first_row(int(np.argmax(codes == doubtful))), "date order")


def _distinct_halves(cells: Strings) -> list[tuple[list[str], Array]]:
    """The distinct dates and each cell's place among them, and the same for times. There are few of either."""
    halves = map(distinct, pc.extract_regex(cells, _HALVES).flatten())
    return [([half or "" for half in found.to_pylist()], codes) for found, codes in halves]


def parse_moments(words: Words, day_first: bool | None = None) -> Moments:
    """The moments of the distinct cells."""
    try:  # Arrow reads ISO dates with no offset, which are the usual ones, far faster
        stamps = words.distinct.cast(pa.timestamp("us"))
        return Moments(with_nan(view(stamps, np.int64) // 10**6 * 1.0, stamps), None, False, day_first)
    except pa.ArrowInvalid:
        pass
    (dates, date_codes), (times, time_codes) = _distinct_halves(words.distinct)
    fields = [_fields(date) for date in dates]
    if day_first is None:
        day_first = _settle_order(dates, fields, words, date_codes)
    clocks, offsets = np.array([_clock(time) for time in times], np.float64).reshape(-1, 2)[time_codes].T
    seconds = np.array([_midnight(found, day_first) for found in fields], np.float64)[date_codes] + clocks
    has_time = np.array([bool(time) for time in times], bool)[time_codes]
    only_time = np.array([not date for date in dates], bool)[date_codes] & has_time
    if is_time_of_day := bool(only_time.sum() > np.count_nonzero(seconds == seconds)):
        seconds = np.where(only_time, clocks, np.nan)
    is_missing = np.array([is_no_number(date) or date == "NaT" for date in dates], bool)[date_codes] & ~has_time
    for place in np.flatnonzero(np.isnan(seconds) & ~is_missing)[:1].tolist():
        problem = f"{quoted(words.distinct[place].as_py())} is not a {'time of day' if is_time_of_day else 'date'}."
        raise ColumnError(problem, "Correct the cell.", words.first_row(place))
    return Moments(seconds, offsets, is_time_of_day, day_first)


def parse_dates(cells: Strings, day_first: bool | None) -> object:
    """Spelled dates as Arrow timestamps, for a caller who knows whether the day comes first."""
    words = Words(*distinct(cells))
    seconds = parse_moments(words, day_first).seconds.take(words.codes)
    return from_numpy(np.nan_to_num(seconds).astype(np.int64).view("M8[s]"), ~np.isnan(seconds))
