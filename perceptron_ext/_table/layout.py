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

MAX_INTERVALS = 16
HAT_SUPPORT = 100.0
LEAST_INTERVALS, DIVISOR = 4, 8.0
HAT_HEIGHT, CATEGORY_HEIGHT, LINE_HEIGHT, HALF_SUPPORT = 0.6, 1.0, 1.0, 20.0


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


def _n_intervals(series: Series, n_rows: int, curves: bool) -> int:
    if series.is_hour:
        return MAX_KNOTS - 1
    return min(MAX_INTERVALS, max(LEAST_INTERVALS, round(math.sqrt(n_rows) / DIVISOR))) if curves else 0


def learn_design(parts: Sequence[Series], n_rows: int, style: Style) -> Design:
    """Raises FloatingPointError if a number is infinite."""
    n_parts, numbers = len(parts), [j for j, series in enumerate(parts) if series.counts is None]
    bounds, knots, quantiles = (np.zeros((n_parts, size)) for size in (4, MAX_KNOTS, N_QUANTILES))
    n_knots, n_missing, factors = np.full(n_parts, -1), np.zeros(n_parts, np.int64), np.zeros(n_parts)
    if numbers:
        at = np.array(numbers)
        found, n_missing[at] = summarise([parts[j].values for j in numbers])
        if not np.isfinite(found).all():
            raise FloatingPointError
        n_intervals = np.array([_n_intervals(parts[j], n_rows, style.curves) for j in numbers])
        quantiles[at], bounds[at], factors[at], knots[at], n_knots[at] = learn_curves(found, n_intervals, style.scaled)
    n_codes = np.array([0 if series.counts is None else len(series.counts) for series in parts], np.int64)
    places, widths = arrange(n_knots, n_codes, n_missing > 0)
    support = _support(parts, places, widths, n_missing, n_rows)
    heights = np.ones(len(support))
    if style.scaled:
        heights = np.sqrt(support / (support + np.where(n_knots < 0, HALF_SUPPORT, HAT_SUPPORT).repeat(widths))) * np.where(n_knots < 0, CATEGORY_HEIGHT, HAT_HEIGHT).repeat(widths)
    heights[places[numbers, 0]] = factors[numbers] * LINE_HEIGHT
    return Design(Layout(places, bounds, knots, heights), quantiles, support / n_rows)


def _support(parts: Sequence[Series], places: Indices, widths: Array, n_missing: Array, n_rows: int) -> Floats:
    """About how many rows have each feature."""
    support = ((n_rows - n_missing) / np.maximum(places[:, 1], 1)).repeat(widths)
    for series, first in zip(parts, places[:, 0].tolist(), strict=True):
        if series.counts is not None:
            support[first : first + len(series.counts)] = series.counts
    support[places[n_missing > 0, 2]] = n_missing[n_missing > 0]
    return support
