"""Measuring the columns before a fit. A sample shows which values are wild, and whether all the rows need reading."""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .._core.types import Examples, Floats
from .._validation.settings import Settings
from .chunks import chunks, n_visits, readable, total_weight, visits
from .sampling import sample
from .scaling import SHARED_COLUMNS, ColumnScales, Moments, are_equally_long

if TYPE_CHECKING:
    from .._core.interface import Backend

SAMPLE_ROWS = 256


class Survey(NamedTuple):
    """What a sample of the rows has shown."""

    limits: Floats | None = None  # a value beyond them is wild, and counts as a typical one in the statistics
    statistics: Floats | None = None  # the sample's, if they serve for all the rows
    n_sampled: int = 0
    shared: ColumnScales | None = None  # if the columns share a unit

    @property
    def suffices(self) -> bool:
        return self.statistics is not None or self.shared is not None


class Totals(NamedTuple):
    """The totals of some rows. They have no statistics if the survey suffices."""

    statistics: Floats | None
    n_rows: int
    weight: float


def take_survey(examples: Examples, settings: Settings, backend: "Backend", n_rows: int, width: int) -> Survey:
    """Survey a sample of the examples, which are all or part of `n_rows` rows of this width.

    A fixed step gets no survey: it would take a huge step on a wild value that the scale does not allow for.
    """
    if not settings.is_capped:
        return Survey()
    few = readable(sample(examples, SAMPLE_ROWS))
    if settings.scale and width >= SHARED_COLUMNS and _are_normalised(few, backend):
        with np.errstate(all="ignore"):
            shared = Moments(statistics_of(few, None, backend), n_visits(few)).shared(settings.fit_intercept)
        if shared:
            return Survey(shared=shared)
    limits = find_limits(few, n_rows, backend)
    return Survey(limits) if settings.scale else Survey(None, statistics_of(few, limits, backend), n_visits(few))


def measure(examples: Examples, survey: Survey, backend: "Backend") -> Totals:
    statistics = None if survey.suffices else statistics_of(examples, survey.limits, backend)
    return Totals(statistics, n_visits(examples), total_weight(examples))


def _are_normalised(examples: Examples, backend: "Backend") -> bool:
    """Whether the rows are equally long. On most data the first few show that they are not."""
    shortest, longest = length_range(visits(examples, 0, 4), backend)
    return (not longest or are_equally_long(shortest, longest)) and are_equally_long(*length_range(examples, backend))


def length_range(examples: Examples, backend: "Backend") -> tuple[float, float]:
    """The least and the greatest squared length of the rows that are not all zero."""
    lengths = np.empty(n_visits(examples))
    backend.squared_lengths(examples.X, examples.rows, lengths)
    some = lengths.tolist()  # there are at most a few hundred
    return min(filter(None, some), default=math.inf), max(some)


def find_limits(few: Examples, n_rows: int, backend: "Backend") -> Floats:
    """Each column's typical value, and how far from it a value is wild. More rows allow for a longer tail."""
    limits = np.zeros((2, few.X.shape[1]))
    backend.column_limits(few.X, few.rows, max(4.0, math.sqrt(n_rows) / 4), limits)
    return limits


def statistics_of(examples: Examples, limits: Floats | None, backend: "Backend") -> Floats:
    statistics = np.zeros((4, examples.X.shape[1]))
    for chunk in chunks(examples, 1):
        backend.add_statistics(chunk.X, chunk.rows, statistics, limits)
    return statistics


@np.errstate(all="ignore")
def pool(*parts: Totals) -> Totals:
    """The totals of several blocks, added in order. Each is moved to the x₀ of the first block that has the column."""
    weight, n_rows = float(np.add.accumulate([part.weight for part in parts])[-1]), sum(part.n_rows for part in parts)
    blocks = [part.statistics for part in parts if part.statistics is not None]
    if not blocks:
        return Totals(None, n_rows, weight)
    count, first, total, squares = statistics = blocks[0].copy()
    for more, their_first, their_total, their_squares in blocks[1:]:
        np.copyto(first, their_first, where=count == 0)
        shift = their_first - first
        moved = their_total + more * shift
        count += more
        total += moved
        squares += their_squares + shift * (their_total + moved)
    return Totals(statistics, n_rows, weight)
