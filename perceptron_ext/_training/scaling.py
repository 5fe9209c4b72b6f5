"""From column statistics to centres and scales.

The statistics are four rows, over each column's non-zeros in row order: their count, the first x₀, Σ (x - x₀) and
Σ (x - x₀)². Taking x₀ off keeps the digits of a column with a huge offset.
"""

import math
from typing import NamedTuple

import numpy as np

from .._core.arithmetic import running_total
from .._core.types import SMALLEST_SCALE, Array, Floats

#: A column that varies by less than this share of its mean holds only rounding noise, and counts as constant.
NOISE = 2.0**-46
#: A column with a mean this large, and a spread under this share of it, is no noise, but a score loses its digits.
FAR_MEAN, FAR_SPREAD = 2.0**40, 2.0**-42
#: From this many columns, rows whose squared lengths differ by at most this factor show that the columns share a unit.
SHARED_COLUMNS, SHARED_TOLERANCE = 16, 1 + 2.0**-10


class ColumnScales(NamedTuple):
    """The scaling of some columns, and the mean squared length of a scaled row without its bias term."""

    columns: Array | slice
    centre: Floats
    factor: Floats
    squared_length: float
    shared_factor: float = 0.0  # the factor of every column, also of those not listed, if they all have one


class UnlearnableColumn(Exception):
    """A column whose values float64 cannot learn from. The fault is a clause that follows the column's name."""

    def __init__(self, column: int, fault: str) -> None:
        super().__init__(column, fault)
        self.column, self.fault = column, fault


def seen_columns(statistics: Floats) -> Array | slice:
    """The columns that have a non-zero; all of them if too few are empty for the choice to save time."""
    if statistics.shape[1] <= 1024 or np.count_nonzero(seen := statistics[0] != 0) > statistics.shape[1] // 2:
        return slice(None)
    return np.flatnonzero(seen)


class Moments:
    """The moments of some columns, and the scalings that follow from them. Use it with NumPy's warnings off.

    Raises FloatingPointError if the statistics are not finite.
    """

    def __init__(self, statistics: Floats, n_rows: int, columns: Array | None = None) -> None:
        self.columns = seen_columns(statistics) if columns is None else columns
        self.count, first, total, squares = statistics[:, self.columns]
        self.n_rows, self.share = n_rows, self.count / n_rows
        divisor = np.maximum(self.count, 1.0)
        shift = total / divisor
        self.mean = first + shift  # of the non-zeros, as are the variance and the mean square
        self.variance = np.maximum(squares / divisor - shift * shift, 0.0)
        self.squared_mean = self.mean * self.mean
        self.mean_square = self.variance + self.squared_mean
        self.largest_square = self.mean_square.max(initial=0.0)
        if not self.largest_square < math.inf:
            raise FloatingPointError

    def variances(self) -> Floats:
        """Each column's variance over all the rows, zeros included."""
        return self.share * (self.variance + self.squared_mean * (1.0 - self.share))

    def unscaled(self) -> ColumnScales:
        length = float(running_total(self.mean_square * self.share))
        return ColumnScales(self.columns, np.zeros_like(self.mean), np.ones_like(self.mean), length)

    def _spreads(self, may_centre: bool, share: Floats) -> tuple[Floats, Array, Array]:
        """What each column is divided by, whether it varies enough to be used, and whether it is centred."""
        dense = share > (0.5 if may_centre else 1.0)
        square = self.mean_square
        if np.count_nonzero(dense):
            square = np.where(dense, 4.0 * share * (self.variance + self.squared_mean * (1.0 - share)), square)
        spread = np.sqrt(square)
        usable = spread > np.maximum(NOISE * np.abs(self.mean), SMALLEST_SCALE)
        return spread, usable, dense & usable

    def _share_without_wild_zeros(self) -> Floats:
        """A few zeros far from a column's other values, as in a column of years, count as typical values."""
        few_zeros = (self.share >= 15 / 16) & (self.share < 1.0)
        if not np.count_nonzero(few_zeros):
            return self.share
        far = (256 * self.variance < self.squared_mean) & (self.squared_mean < 2.0**60 * self.variance)
        return np.where(few_zeros & far, 1.0, self.share)

    def scaled(self, may_centre: bool, robust: bool, strict: bool) -> ColumnScales:
        """Centre a mostly non-zero column and divide it by two deviations; divide others by their non-zeros' RMS.

        Sparse columns thus stay sparse, and a rare word weighs no more than a common one. A constant or empty column
        gets the factor 0. If `strict`, a column that cannot be learned raises UnlearnableColumn.
        """
        share = self._share_without_wild_zeros() if robust and may_centre else self.share
        spread, usable, centred = self._spreads(may_centre, share)
        if strict:
            self._refuse_unlearnable(spread, usable)
        # A centred column adds 1/4 to the squared length, and another its share of non-zeros. Counts add up exactly.
        length = int(np.count_nonzero(centred)) / 4 + float(self.count.dot(usable ^ centred)) / self.n_rows
        centre, factor = self.mean * share * centred, usable / np.maximum(spread, SMALLEST_SCALE)
        return ColumnScales(self.columns, centre, factor, length)

    def _refuse_unlearnable(self, spread: Floats, usable: Array) -> None:
        if np.count_nonzero(usable) == np.count_nonzero(self.count) and self.largest_square < FAR_MEAN**2:
            return
        size = np.abs(self.mean)
        tiny = ~usable & (self.share > 0.5 if usable.any() else self.count > 0) & (size <= SMALLEST_SCALE)
        far = (self.variance > 0) & (size >= FAR_MEAN) & (spread <= FAR_SPREAD * size)
        if not (tiny | far).any():
            return
        place = int((tiny | far).argmax())
        if tiny[place]:
            fault = f"holds values under {SMALLEST_SCALE:g}, too small to learn from. Multiply it by a large number"
        else:
            variation = f"varies by only {math.sqrt(self.variance[place]):.2g} around {self.mean[place]:.2g}"
            fault = f"{variation}, too little to learn from. Subtract its mean"
        raise UnlearnableColumn(place if isinstance(self.columns, slice) else int(self.columns[place]), fault)

    def shared(self, may_centre: bool) -> ColumnScales | None:
        """One factor for all columns, which gives the centred rows a length of about 2, and keeps a weighting like idf.

        None if the rows are of equal length only because a constant, such as a timestamp, outweighs all else, or if
        more than 1/32 of a row's values are so small beside the others that they must have units of their own.
        """
        spread, _, centred = self._spreads(may_centre, self.share)
        raw, factor = self.mean_square * self.share, 1 / np.maximum(spread, SMALLEST_SCALE)
        terms = np.where(centred, 0.25 / (factor * factor), raw)
        length, raw_length = float(running_total(terms)), float(running_total(raw))
        per_row = float(self.count.sum()) / self.n_rows  # the mean number of non-zeros
        n_tiny = np.count_nonzero(terms[centred] * (4096 * per_row) < length)
        if not length * 64 >= raw_length > 1e-280 or 32 * n_tiny > per_row:
            return None
        shared = 2 / math.sqrt(length)
        return ColumnScales(self.columns, self.mean * self.share * centred, np.full(len(raw), shared), 4.0, shared)


def are_equally_long(shortest: float, longest: float) -> bool:
    """Whether these squared lengths, of the rows that are not all zero, show that the rows were normalised."""
    return 0 < longest <= shortest * SHARED_TOLERANCE < math.inf
