"""Column statistics, wild values and scales, in plain Python."""

import math
from types import SimpleNamespace

from reference_arithmetic import dot, finite, in_order, sample


class Column:
    """The running statistics of a column's non-zeros."""

    def __init__(self, values=()):
        self.count, self.first, self.total, self.squares = 0, 0.0, 0.0, 0.0
        for x in values:
            self.add(x)

    def add(self, x, resist=False):
        if not self.count:
            self.first = x
        offset = x - self.first
        if resist and self.count >= 2 and math.isfinite(offset * offset):
            offset = self.restart_from_median(x) if self.count == 2 else self.clipped(offset)
        self.count, self.total, self.squares = self.count + 1, self.total + offset, self.squares + offset * offset

    def restart_from_median(self, x):
        """Restate the first three values, without one that lies far from the other two. Return the last offset."""
        low, self.first, high = sorted([self.first, self.first + self.total, x])
        down, up = low - self.first, high - self.first
        if up > -16 * down:
            up = 0.0
        elif -down > 16 * up:
            down = 0.0
        self.total, self.squares = down, down * down
        return up

    def clipped(self, offset):
        shift, (mean, variance) = self.total / self.count, self.moments()
        limit = (variance or mean * mean / 16) * max(64, self.count / 32)
        gap = offset - shift
        return shift + math.copysign(math.sqrt(limit), gap) if gap * gap > limit else offset

    def moments(self):
        shift = self.total / max(self.count, 1)
        return self.first + shift, max(self.squares / max(self.count, 1) - shift * shift, 0.0)

    def scale(self, n_rows, may_centre, resist=False):
        """Its centre and factor, whether it is centred, and the mean square of all its values."""
        (mean, variance), share = self.moments(), self.count / n_rows
        mean_square = finite(variance + mean * mean)
        dense = share > 0.5 and may_centre
        if resist and dense and share >= 15 / 16 and 256 * variance < mean * mean < 2**60 * variance:
            share = 1.0  # A few zeros far from the other values, as in a column of years, are wild too.
        spread = math.sqrt(4 * share * (variance + mean * mean * (1 - share)) if dense else mean_square)
        usable = spread > max(abs(mean) * 2**-46, 1e-140)
        centred = dense and usable
        centre, factor = mean * share if centred else 0.0, 1 / spread if usable else 0.0
        return SimpleNamespace(centre=centre, factor=factor, centred=centred, mean_square=mean_square * share)


def statistics(X):
    return [Column(x for x in column if x != 0) for column in zip(*X, strict=True)]


def tamed_statistics(X, rows):
    """The statistics of these rows of X, in which a wild value counts as a typical one."""
    sampled, reach_factor, result = sample(len(X), 256), max(4.0, math.sqrt(len(X)) / 4), []
    for column in zip(*X, strict=True):
        known, typical, reach = sorted(column[i] for i in sampled if column[i] != 0), 0.0, 0.0
        if len(known) >= 8:
            rank = min(4, 1 + len(known) // 32)
            low, high = known[rank], known[-1 - rank]
            typical, reach = low * 0.5 + high * 0.5, reach_factor * (high - low or abs(high))
        values = [finite(column[i]) for i in rows if column[i] != 0]
        result.append(Column(typical if 0 < reach < abs(x - typical) else x for x in values))
    return result


def column_scales(columns, n_rows, scale, may_centre, resist):
    """Each column's centre and factor, and the mean squared length of a scaled row without its bias term."""
    scales = [column.scale(n_rows, may_centre, resist and scale) for column in columns]
    if not scale:
        return [0.0] * len(scales), [1.0] * len(scales), in_order(s.mean_square for s in scales)
    n_values = sum(column.count for column, s in zip(columns, scales, strict=True) if s.factor and not s.centred)
    length = sum(s.centred for s in scales) / 4 + n_values / n_rows
    return [s.centre for s in scales], [s.factor for s in scales], length


def shared_scale(rows, columns, may_centre):
    """As `column_scales` with one factor for all columns, if the rows show that these share a unit. Otherwise None."""
    lengths = [length for x in rows if (length := dot(x, x))]
    if len(columns) < 16 or not lengths or not max(lengths) <= min(lengths) * (1 + 2**-10) < math.inf:
        return None
    scales = [column.scale(len(rows), may_centre) for column in columns]
    terms = [0.25 / (s.factor * s.factor) if s.centred else s.mean_square for s in scales]
    raw, length = in_order(s.mean_square for s in scales), in_order(terms)
    per_row = sum(column.count for column in columns) / len(rows)
    n_tiny = sum(s.centred and term * (4096 * per_row) < length for s, term in zip(scales, terms, strict=True))
    if 32 * n_tiny > per_row or not length * 64 >= raw > 1e-280:
        return None
    return [s.centre for s in scales], [2 / math.sqrt(length)] * len(scales), 4.0


def fit_scales(X, scale, may_centre, capped):
    """The centres, factors and squared length with which `fit` trains, and whether the scale is shared."""
    if not capped:
        return *column_scales(statistics(X), len(X), scale, may_centre, False), False
    sampled = sample(len(X), 256)
    some = [X[i] for i in sampled]
    if scale and (shared := shared_scale(some, statistics(some), may_centre)):
        return *shared, True
    rows = range(len(X)) if scale else sampled
    return *column_scales(tamed_statistics(X, rows), len(rows), scale, may_centre, True), False
