"""Placing the features of numbers and categories, and weighing them against each other.

A feature's height sets how fast its weight is learned, so one that few rows support is given a low one.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._core.table_types import Layout
from .._core.types import Array, Floats, Indices
from .columns import Series, Style
from .curves import MAX_KNOTS, N_QUANTILES, learn_curves, summarise

#: A number's curve has √rows / 8 intervals, within these limits.
LEAST_INTERVALS, MOST_INTERVALS = 4, 16
#: With more numbers than this, and than half the rows, there are too few rows to learn curves from.
MANY_NUMBERS = 100
#: The height of a category and of a hat, and the number of rows at which its square is halved.
CATEGORY, HAT = (1.0, 20), (0.6, 100)


class Design(NamedTuple):
    """A layout, and what the training rows were like, from which shares and importances are worked out."""

    layout: Layout
    quantiles: Floats  # for each part; zeros for a category
    frequencies: Floats  # for each feature of a category, and each flag: the share of rows that have it


def arrange(n_knots: Array, n_codes: Array, has_flag: Array) -> tuple[Indices, Array]:
    """The `parts` of a layout, and each part's number of features. `n_knots` is -1 for a category."""
    widths = np.where(n_knots < 0, n_codes, 1 + n_knots + has_flag)
    ends = widths.cumsum()
    return np.array([ends - widths, n_knots, np.where(has_flag, ends - 1, -1)], np.int32).T.copy(), widths


def _n_intervals(n_rows: int, n_numbers: int) -> int:
    if n_numbers > max(MANY_NUMBERS, n_rows / 2):
        return 0
    return min(max(LEAST_INTERVALS, round(math.sqrt(n_rows) / 8)), MOST_INTERVALS)


def learn_design(parts: Sequence[Series], n_rows: int, style: Style) -> Design:
    """Raises FloatingPointError if a number is infinite."""
    n_parts, numbers = len(parts), [series for series in parts if series.counts is None]
    n_codes = np.array([0 if series.counts is None else len(series.counts) for series in parts], np.int64)
    bounds, knots, quantiles = (np.zeros((n_parts, size)) for size in (4, MAX_KNOTS, N_QUANTILES))
    n_knots, n_missing, factors = np.full(n_parts, -1), np.zeros(n_parts, np.int64), np.empty(0)
    at = np.flatnonzero(n_codes == 0)
    if numbers:
        summary = summarise([series.values for series in numbers], style.n_jobs)
        if not np.isfinite(summary.quantiles).all():
            raise FloatingPointError
        usual = _n_intervals(n_rows, len(numbers)) if style.curves else 0
        n_intervals = np.array([MAX_KNOTS - 1 if series.is_hour else usual for series in numbers])
        scaled = np.array([style.scaled or series.is_date for series in numbers])
        quantiles[at], bounds[at], factors, knots[at], n_knots[at] = learn_curves(summary, n_intervals, scaled)
        n_missing[at] = summary.n_missing
    places, widths = arrange(n_knots, n_codes, n_missing > 0)
    support = _support(parts, places, widths, n_missing, n_rows)
    heights = _heights(places, widths, support) if style.scaled else np.ones(len(support))
    heights[places[at, 0]] = factors
    return Design(Layout(places, bounds, knots, heights), quantiles, support / n_rows)


def _heights(places: Indices, widths: Array, support: Floats) -> Floats:
    """The heights of categories and of hats. The flag of a missing number is a category."""
    is_category = (places[:, 1] < 0).repeat(widths)
    is_category[places[places[:, 2] >= 0, 2]] = True
    full, halved_at = np.where(is_category[:, None], CATEGORY, HAT).T
    return full * shrunk(support, halved_at)


def shrunk(support: Floats, halved_at: Floats | float) -> Floats:
    return np.sqrt(support / (support + halved_at))


def _support(parts: Sequence[Series], places: Indices, widths: Array, n_missing: Array, n_rows: int) -> Floats:
    """About how many rows have each feature."""
    support = ((n_rows - n_missing) / np.maximum(places[:, 1], 1)).repeat(widths)
    for series, first in zip(parts, places[:, 0].tolist(), strict=True):
        if series.counts is not None:
            support[first : first + len(series.counts)] = series.counts
    support[places[n_missing > 0, 2]] = n_missing[n_missing > 0]
    return support
