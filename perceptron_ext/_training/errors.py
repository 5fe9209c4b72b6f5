"""Trying some weights on labelled rows: their scores, and the rows that they get wrong."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from .._core.arithmetic import running_total
from .._core.types import LARGEST, Array, Examples, Floats, Indices, Matrix
from .chunks import chunks, n_visits, visits
from .sampling import ScoredSample, stratified

if TYPE_CHECKING:
    from .._core.interface import Backend

#: The search for a wrong row first tries this many rows, around the last wrong row that it found.
NEARBY = 256


class ErrorCounter:
    """Counts errors with a linear model's weights. The dual form overrides how rows are classified."""

    last_wrong = 0  # the place among the visits at which `separates` last found a wrong row

    def __init__(self, backend: "Backend", n_classes: int) -> None:
        self.backend, self.numbers = backend, np.arange(max(2, n_classes), dtype=np.int64)

    def errors(self, weights: Floats, examples: Examples) -> float:
        """The number of wrong rows or, if rows have weights, their weight added in order."""
        total = 0.0
        for chunk in self._chunks(examples, weights.shape[1]):
            wrong = self._wrong(weights, chunk)
            if chunk.sample_weight is None:
                total += np.count_nonzero(wrong)
            else:
                lost = (chunk.sample_weight if chunk.rows is None else chunk.sample_weight[chunk.rows])[wrong]
                total = float(running_total(np.append(total, lost)))
        return total

    def separates(self, weights: Floats, examples: Examples) -> bool:
        """Whether every row is right. On noisy data a few rows settle it, and otherwise often the last wrong row."""
        n = n_visits(examples)
        if n <= 2 * NEARBY:
            return self._all_right(weights, examples, 0)
        start = min(max(0, self.last_wrong - NEARBY // 2), n - NEARBY)
        ranges = (start, start + NEARBY), (start + NEARBY, n), (0, start)
        return all(self._all_right(weights, visits(examples, first, stop), first) for first, stop in ranges)

    def scores(self, weights: Floats, examples: Examples) -> Floats:
        """A row for each example, and a column for each classifier."""
        scores, done = np.empty((n_visits(examples), weights.shape[1])), 0
        scorer = self.backend.Scorer(weights, None, self.numbers)
        for chunk in self._chunks(examples, weights.shape[1]):
            scorer.scores(chunk.X, chunk.rows, 0.0, scores[done : (done := done + n_visits(chunk))])
        return scores

    def score_sample(self, weights: Floats, examples: Examples, is_rare: Array, size: int) -> ScoredSample:
        """Up to this many rows of the rare classes, and as many of the others."""
        rows, row_weights = stratified(examples, is_rare, size)
        return ScoredSample(self.scores(weights, examples._replace(rows=rows)), examples.labels[rows], row_weights)

    def _all_right(self, weights: Floats, examples: Examples, first: int) -> bool:
        for chunk in self._chunks(examples, weights.shape[1]):
            wrong = self._wrong(weights, chunk)
            if np.count_nonzero(wrong):
                self.last_wrong = first + int(wrong.argmax())
                return False
            first += len(wrong)
        return True

    def _chunks(self, examples: Examples, n_classifiers: int) -> Iterable[Examples]:
        return chunks(examples, n_classifiers, longest=2**16)

    def _wrong(self, weights: Floats, examples: Examples) -> Array:
        X, labels, _, rows = examples
        return self._classify(weights, X, rows) != (labels if rows is None else labels[rows])

    def _classify(self, weights: Floats, X: Matrix, rows: Indices | None) -> Array:
        """The class number of each of these rows."""
        predicted = np.empty(X.shape[0] if rows is None else len(rows), np.int64)
        self.backend.Scorer(weights, None, self.numbers).classify(X, rows, 0.0, predicted)
        return predicted


def finite_weights(weights: Floats, backend: "Backend") -> Floats:
    """The weights themselves. Raises FloatingPointError if one is NaN or infinite."""
    if not backend.within(weights.reshape(1, -1), 0.0, LARGEST):
        raise FloatingPointError
    return weights
