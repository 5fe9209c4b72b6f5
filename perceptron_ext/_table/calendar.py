"""Columns of dates or times of day, which give a trend, and the month, the weekday and the hour."""

from typing import Any, NamedTuple

import numpy as np

from .._core.types import Array, Floats
from .arrow import from_numpy, pa, pc, view, with_nan
from .cells import DATES, STRINGS, TICKS_A_SECOND, TIMES, Cells, words_of
from .dates import DAY, Moments, parse_moments
from .errors import ColumnError

TREND, MONTH, WEEKDAY, HOUR = PARTS = "trend", "month", "weekday", "hour"
#: The parts that are categories, and their numbers of values. The others are numbers.
N_CODES = {MONTH: 12, WEEKDAY: 7}


class DateColumn(NamedTuple):
    parts: list[str]
    is_time_of_day: bool
    day_first: bool | None
    zone: str | None  # that of training, to which other zones are converted

    def read(self, cells: Cells) -> list[Array]:
        moments = _moments(cells, self.zone, self.day_first)
        if moments.is_time_of_day != self.is_time_of_day and not np.isnan(moments.seconds).all():
            found, wanted = (TIMES, DATES) if moments.is_time_of_day else (DATES, TIMES)
            raise ColumnError(f"it holds {found}, where the model needs {wanted}.")
        return list(_parts(moments.seconds, self.parts).values())


def learn_dates(cells: Cells) -> tuple[DateColumn, list[Array]]:
    """The column, and the series of its parts. Of the month, weekday and hour it has those that vary."""
    zone = cells.values.type.tz if cells.kind == DATES else None
    moments = _moments(cells, zone, None)
    parts = _parts(moments.seconds, [TREND, HOUR] if moments.is_time_of_day else list(PARTS))
    present = ~np.isnan(moments.seconds)
    first = present.argmax()
    kept = {name: x for name, x in parts.items() if name == TREND or ((x != x[first]) & present).any()}
    return DateColumn(list(kept), moments.is_time_of_day, moments.day_first, zone), list(kept.values())


def _moments(cells: Cells, zone: str | None, day_first: bool | None) -> Moments:
    if cells.kind == TIMES:
        return Moments(cells.values.astype(np.float64), None, True, day_first)
    if cells.kind == DATES:
        return Moments(_wall_clock(cells.values, zone), None, False, day_first)
    words = words_of(cells)
    try:
        moments = parse_moments(words, day_first)
    except ColumnError:
        if cells.kind != STRINGS:  # only numbers such as 20210304 are dates
            cells.refuse_unless_blank(DATES)
        raise
    seconds = moments.seconds
    if zone and moments.offsets is not None:
        utc = np.nan_to_num(seconds - moments.offsets).astype(np.int64)
        local = _wall_clock(from_numpy(utc).view(pa.timestamp("s", zone)), zone)
        seconds = np.where(np.isnan(moments.offsets), seconds, local)
    return moments._replace(seconds=seconds.take(words.codes), offsets=None)


def _wall_clock(stamps: Any, zone: str | None) -> Floats:
    """Whole seconds by the clocks of this zone, or else of the timestamps' own."""
    if stamps.type.tz:
        stamps = pc.local_timestamp(stamps.view(pa.timestamp(stamps.type.unit, zone or stamps.type.tz)))
    return with_nan((view(stamps, np.int64) // TICKS_A_SECOND[stamps.type.unit]).astype(np.float64), stamps)


def _parts(seconds: Floats, names: list[str]) -> dict[str, Array]:
    missing = np.isnan(seconds)
    hours = np.where(missing, 0, seconds).astype(np.int64) // 3600
    days = hours // 24
    parts = {}
    for name in names:
        if name == TREND:
            parts[name] = seconds
            continue
        values = hours - 24 * days if name == HOUR else _months(days) if name == MONTH else (days + 3) % 7
        parts[name] = values.astype(np.float32 if name == HOUR else np.int8)
        parts[name][missing] = np.nan if name == HOUR else -1
    return parts


def _months(days: Array) -> Array:
    """The month of each day since 1970, from 0. Many rows share few days, so each day is worked out once."""
    first, last = (days.min(), days.max()) if len(days) else (0, 0)
    if last - first < len(days) // 2:
        return _months(np.arange(first, last + 1)).astype(np.int8).take(days - first)
    return (days * DAY).view("M8[s]").astype("M8[M]").view(np.int64) % 12
