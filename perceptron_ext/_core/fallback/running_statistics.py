"""A stream's statistics of the columns, row by row, in NumPy."""

import numpy as np

from ..rows import non_zeros, with_centred
from ..types import FAR, SMALLEST_SCALE, Array, Floats, Indices, Matrix, Scaling


@np.errstate(all="ignore")
def add_rows(statistics: Floats, scaling: Scaling | None, resist: bool, X: Matrix, rows: Indices | None) -> int:
    """Add rows up to the first with a far value, and return its place among the visits; else -1."""
    count, first, total, squares = statistics
    for visit, i in enumerate(range(X.shape[0]) if rows is None else rows.tolist()):
        columns, values = non_zeros(X, i)
        counts = count[columns]
        if (new := counts == 0).any():
            first[columns[new]] = values[new]
            if scaling:
                usable = new & (np.abs(values) >= SMALLEST_SCALE)
                scaling.factor[columns[usable]] = 1 / np.abs(values[usable])
        offsets = values - first[columns]
        if resist:
            is_finite = np.isfinite(offsets * offsets)
            offsets = np.where(is_finite & (counts > 2), _clipped(statistics[:, columns], offsets), offsets)
            if (third := is_finite & (counts == 2)).any():
                offsets[third] = _restart_from_median(statistics, columns[third], values[third])
        count[columns] += 1
        total[columns] += offsets
        squares[columns] += offsets * offsets
        if scaling and _has_far_value(scaling, columns, values, zeros_count=not resist):
            return visit
    return -1


def _has_far_value(scaling: Scaling, columns: Array, values: Floats, zeros_count: bool) -> bool:
    if zeros_count and len(columns) < len(scaling.centre) and len(scaling.centred):
        columns, values = with_centred(scaling, columns, values)
    return bool((np.abs((values - scaling.centre[columns]) * scaling.factor[columns]) > FAR).any())


def _clipped(statistics: Floats, offsets: Floats) -> Floats:
    """A value counts as no further from the mean than 8 deviations, or more once many values leave room for it."""
    count, first, total, squares = statistics
    shift = total / count
    mean, variance, gaps = first + shift, squares / count - shift * shift, offsets - shift
    limit = np.where(variance > 0, variance, mean * mean / 16) * np.maximum(64, count / 32)
    return np.where(gaps * gaps > limit, shift + np.copysign(np.sqrt(limit), gaps), offsets)


def _restart_from_median(statistics: Floats, columns: Array, third: Floats) -> Floats:
    """Restate the first three values, without one that lies far from the other two. Returns the last one's offset."""
    first = statistics[1, columns]
    low, median, high = np.sort([first, first + statistics[2, columns], third], axis=0, kind="stable")
    down, up = low - median, high - median
    down, up = np.where(-down > 16 * up, 0.0, down), np.where(up > -16 * down, 0.0, up)
    statistics[1:, columns] = median, down, down * down
    return up
