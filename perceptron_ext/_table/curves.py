"""From a column's quantiles to its line and its curve. All the columns are handled at once, one in each row."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._core.types import LARGEST, Array, Floats
from .._threads import thread_count
from .threads import in_threads

#: A number is summed up by its quantiles at 0, 1/64, ..., 1.
N_QUANTILES = 65
#: The weight of each quantile in a mean, by the trapezoid rule.
QUANTILE_WEIGHTS = np.array([0.5, *[1.0] * (N_QUANTILES - 2), 0.5]) / (N_QUANTILES - 1)
MAX_KNOTS = 24
#: The quantiles of a longer column come from this many of its values.
SAMPLE = 2048
#: A value is wild if it lies further outside the middle nine tenths than this many times their range.
WILD = 3.0
_LEAST_RANGE = 1e-300  # the reciprocal of a smaller one could overflow
_GROUP = 96
_TAIL = 3  # the quantile at about 5%


class Curves(NamedTuple):
    quantiles: Floats  # clipped to the bounds
    bounds: Floats  # low, high, fill and centre, as in `Layout`
    factors: Floats  # of the lines
    knots: Floats
    n_knots: Array


def spread_rows(n_rows: int, n_wanted: int) -> Array:
    """Rows at multiples of the golden ratio, which cover a table evenly and fall in step with no period in it."""
    return ((np.arange(n_wanted, dtype=np.uint64) * 2654435769 % 2**32 * np.uint64(n_rows)) >> 32).view(np.int64)


class Summary(NamedTuple):
    """The quantiles of each column's numbers, and how many are missing."""

    quantiles: Floats
    #: The same, but for a column that nearly always has one value they are mostly those of its other values.
    landmarks: Floats
    n_missing: Array


def summarise(columns: Sequence[Array], n_jobs: int | None) -> Summary:
    """A wide table is taken a group of columns at a time, whose samples fit the cache."""
    if len(columns) <= _GROUP:
        return _summarise_group(columns)
    groups = [columns[start : start + _GROUP] for start in range(0, len(columns), _GROUP)]
    return Summary(*map(np.concatenate, zip(*in_threads(_summarise_group, groups, thread_count(n_jobs)), strict=True)))


def _summarise_group(columns: Sequence[Array]) -> Summary:
    quantiles, n_missing = _quantiles(columns)
    landmarks, low, high = quantiles, quantiles[:, _TAIL], quantiles[:, -1 - _TAIL]
    if len(flat := np.flatnonzero((low == high) & (quantiles[:, 0] < quantiles[:, -1]))):
        landmarks = quantiles.copy()
        landmarks[flat] = _quantiles([_thinned(columns[j], low[j]) for j in flat.tolist()])[0]
    return Summary(quantiles, landmarks, n_missing)


def _thinned(values: Array, usual: float) -> Floats:
    """The numbers, of which the usual one now makes up only a fifth."""
    others = values[values != usual]
    others = others[others == others]
    return np.concatenate([others, np.full(len(others) // 4 + 1, usual)])


def _quantiles(columns: Sequence[Array]) -> tuple[Floats, Array]:
    lengths = np.array([len(values) for values in columns])
    sample, n_missing = np.full((len(columns), min(lengths.max(), SAMPLE)), np.nan), np.zeros_like(lengths)
    for j, values in enumerate(columns):
        if len(values) <= SAMPLE:
            sample[j, : len(values)] = values
        else:
            n_missing[j] = _draw(values, sample[j])
    sample.sort(axis=1)
    present = np.count_nonzero(sample == sample, axis=1)
    places = (np.arange(N_QUANTILES) * (present[:, None] - 1) + (N_QUANTILES - 1) // 2) // (N_QUANTILES - 1)
    quantiles = sample[np.arange(len(sample))[:, None], places] + 0.0  # which of 0 and -0 sorts first is arbitrary
    return quantiles, np.where(lengths <= SAMPLE, lengths - present, n_missing)


def _draw(values: Array, sample: Floats) -> int:
    """Put a long column's extremes and a spread of its values into `sample`. Returns the number that are missing."""
    values = np.ascontiguousarray(values)
    n_rows, low = len(values), values.min()
    if low != low:
        values = values[values == values]
        low = values.min()
    some = values if len(values) <= SAMPLE - 2 else values.take(_sampled_rows(len(values)))
    sample[:2], sample[2 : 2 + len(some)] = (low, values.max()), some
    return n_rows - len(values)


@functools.lru_cache(1)
def _sampled_rows(n_rows: int) -> Array:
    return spread_rows(n_rows, SAMPLE - 2)


def _fences(landmarks: Floats) -> Floats:
    """The low and the high bounds past which a value is wild. The distance between them does not overflow."""
    low, high = landmarks[:, _TAIL], landmarks[:, -1 - _TAIL]
    reach = WILD * (high - low)
    return _clipped(np.array([low - reach, high + reach]), -LARGEST / 4, LARGEST / 4)


def _clipped(values: Floats, low: Floats | float, high: Floats | float) -> Floats:
    return np.minimum(np.maximum(values, low), high)  # in a third of the time of `np.clip`


def _mean(values: Floats) -> Floats:
    return np.add.accumulate(values * QUANTILE_WEIGHTS, axis=1)[:, -1]


def _lines(quantiles: Floats) -> tuple[Floats, Floats]:
    """Each line's centre, and the factor that gives it a deviation of a half, or a range of 1 if it has two values."""
    low, high = quantiles[:, :1], quantiles[:, -1:]
    varies = high - low > _LEAST_RANGE
    size = np.where(varies, high - low, 1)
    unit = (quantiles - low) / size
    mean = _mean(unit)
    deviation = np.sqrt(_mean((unit - mean[:, None]) ** 2))
    has_two = ((unit == 0) | (unit == 1)).all(axis=1)
    scales = np.where(has_two | ~varies[:, 0], 1, 2 * deviation) * size[:, 0]
    return low[:, 0] + mean * size[:, 0], varies[:, 0] / scales


def _knots(quantiles: Floats, n_intervals: Array) -> tuple[Floats, Array]:
    """Knots evenly among the distinct quantiles, so that a column of mostly zeros has some among its other values."""
    is_knot = np.ones(quantiles.shape, bool)
    ranks = np.zeros(quantiles.shape, np.int64)
    np.cumsum(quantiles[:, 1:] > quantiles[:, :-1], axis=1, out=ranks[:, 1:])
    intervals = ranks * n_intervals[:, None] // np.maximum(ranks[:, -1:], 1)
    np.greater(intervals[:, 1:], intervals[:, :-1], out=is_knot[:, 1:])
    n_knots = np.count_nonzero(is_knot, axis=1)
    knots = np.zeros((len(quantiles), MAX_KNOTS))
    knots[np.arange(MAX_KNOTS) < n_knots[:, None]] = quantiles[is_knot]
    return knots, n_knots * (n_knots > 2)  # with one interval the line is the whole curve


@np.errstate(over="ignore")
def learn_curves(summary: Summary, n_intervals: Array, scaled: Array) -> Curves:
    """A number with no intervals has only its line, which goes on past the training range.

    If it is not to be scaled either, it is left exactly as it is.
    """
    is_curved = n_intervals > 0
    low, high = _fences(summary.landmarks)
    tame, landmarks = (_clipped(values, low[:, None], high[:, None]) for values in summary[:2])
    low, high = np.where(scaled, low, -LARGEST), np.where(scaled, high, LARGEST)
    low, high = np.where(is_curved, tame[:, 0], low), np.where(is_curved, tame[:, -1], high)
    centres, factors = np.where(scaled, _lines(tame), [[0.0], [1.0]])
    bounds = np.array([low, high, tame[:, N_QUANTILES // 2], centres]).T
    return Curves(tame, bounds, factors, *_knots(landmarks, n_intervals))
