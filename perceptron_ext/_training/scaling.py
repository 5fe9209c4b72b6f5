"""From column statistics to centres, scales and the unit of the margin.

The statistics are four rows, over each column's non-zeros in row order: their count, the first x₀, Σ (x - x₀) and
Σ (x - x₀)². Taking x₀ off keeps the digits of a column with a huge offset.
"""

from typing import NamedTuple

import numpy as np

from .._core.arithmetic import running_total
from .._core.types import SMALLEST_SCALE, Array, Floats

#: A column that varies by less than this share of its mean holds only rounding noise, and counts as constant.
NOISE = 2.0**-46


class ColumnScales(NamedTuple):
    """The scaling of some columns, and the mean squared length of a scaled row without its bias term."""

    centre: Floats
    factor: Floats
    squared_length: float


def seen_columns(statistics: Floats) -> Array | slice:
    """The columns that have a non-zero; all of them if too few are empty for the choice to save time."""
    if statistics.shape[1] <= 1024 or np.count_nonzero(seen := statistics[0] != 0) > statistics.shape[1] // 2:
        return slice(None)
    return np.flatnonzero(seen)


@np.errstate(all="ignore")
def column_deviations(statistics: Floats, n_rows: int) -> Floats:
    """The standard deviation of each column, over all rows."""
    mean, variance = _moments(statistics)
    share = statistics[0] / max(1, n_rows)
    return np.sqrt(share * (variance + mean * mean * (1 - share)))


def _moments(statistics: Floats) -> tuple[Floats, Floats]:
    """The mean and the variance of each column's non-zeros."""
    count, first, total, squares = statistics
    divisor = np.maximum(count, 1)
    shift = total / divisor
    return first + shift, np.maximum(squares / divisor - shift * shift, 0)


def column_scales(statistics: Floats, n_rows: int, scale: bool, may_centre: bool) -> ColumnScales:
    """Centre a mostly non-zero column and divide it by two deviations; divide others by their non-zeros' RMS.

    Sparse columns thus stay sparse, and a rare word weighs no more than a common one. A constant or empty column
    gets the factor 0. Raises FloatingPointError if the statistics are not finite.
    """
    count, (mean, variance) = statistics[0], _moments(statistics)
    mean_square, share = mean * mean, count / n_rows
    if not np.isfinite(mean_square + variance).all():
        raise FloatingPointError
    if not scale:
        raw_length = float(running_total((variance + mean_square) * share))
        return ColumnScales(np.zeros_like(mean), np.ones_like(mean), raw_length)
    dense = (share > 0.5) & may_centre
    spread = np.sqrt(np.where(dense, 4 * share * (variance + mean_square * (1 - share)), variance + mean_square))
    usable = spread > np.maximum(NOISE * np.abs(mean), SMALLEST_SCALE)
    centred = dense & usable
    # A centred column adds 1/4 to the squared length, and another its share of non-zeros. Counts add up exactly.
    length = int(np.count_nonzero(centred)) / 4 + float(count.dot(usable ^ centred)) / n_rows
    return ColumnScales(mean * share * centred, usable / np.maximum(spread, SMALLEST_SCALE), length)
