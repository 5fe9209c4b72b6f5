"""Every training row's running scores, which each update changes.

A row's running score is the sum of the updates' terms, in the order in which they were made. A small problem adds
each term to all rows at once. A large one visits a window of rows at a time, keeps just those up to date, and then
adds the window's terms to all rows: in one pass over them, on all cores, and with the same bits.
"""

import math
from typing import TYPE_CHECKING

import numpy as np

from .._core.numpy_dual import GROUP, TERM, Basis
from .._core.seam import Array, Examples, Floats, Indices, Matrix
from .._input import row_range
from .._threads import for_each
from ._scoring import STRETCH, in_groups, term_stretches, threads_for, value_cost, zero_scores

if TYPE_CHECKING:
    from .._core.interface import Learner, Loops, Panel

#: The most rows, and the most laid-out values, of a small problem; and of a window.
SMALL_ROWS, SMALL_VALUES = 4096, 2**17
WINDOW_ROWS, WINDOW_VALUES = 1024, 2**18


class RunningScores:
    """Trains on X, which holds the rows of the basis or, for a precomputed kernel, its values."""

    def __init__(
        self, loops: "Loops", basis: Basis, X: Matrix, n_classifiers: int, n_moved: int, room: int, n_jobs: int | None
    ) -> None:
        """An update moves at most `n_moved` classifiers. `room` is the number of values that may be cached."""
        self.loops, self.basis, self.n_jobs = loops, basis, n_jobs
        n, d = X.shape
        self.scores, self.cost = zero_scores(n_classifiers, n), value_cost(basis) + 2 * n_moved
        self.n_used = n_used = d if d <= 256 else int(np.count_nonzero(np.bincount(basis.rows.columns)))
        laid_out = in_groups(n) * (n_used + 2)
        keep = laid_out <= max(room, SMALL_VALUES)
        n_slots = min(n, max(0, room - laid_out) // in_groups(n))
        self.whole: Panel | None = None
        if basis.kernel == "precomputed" or (n <= SMALL_ROWS and laid_out <= SMALL_VALUES):
            self.whole, self.window = loops.Panel(X, None, basis, True, n_slots), 1 + STRETCH // (n * self.cost)
        else:
            self.window = max(GROUP, min(WINDOW_ROWS, n // 4, math.isqrt(STRETCH // self.cost)))
            size = in_groups(min(-(-n // (2 * threads_for(n * self.window * self.cost, n_jobs))), 2**22 // self.cost))
            n_slots = n_slots if self.cost > 64 else 0
            self.parts = [
                (loops.Panel(row_range(X, start, start + size), None, basis, keep, n_slots), start)
                for start in range(0, n, size)
            ]
        self.log = np.empty(n_moved * (1 if self.whole else self.window), TERM)

    def train(self, learner: "Learner", examples: Examples, step: int) -> tuple[int, int]:
        """Visit the examples' rows once. Returns the numbers of mistakes and of updates."""
        X, labels, weights, order = examples
        assert order is not None
        done = mistakes = updates = 0
        while done < len(order):
            rows = order[done : done + self.window]
            if self.whole:
                panel, scores = self.whole, self.scores
            else:
                rows = self._fitting(rows)
                panel = self.loops.Panel(self.basis.rows, rows, self.basis, True, 0)
                scores = zero_scores(len(self.scores), len(rows))
                scores[:, : len(rows)] = self.scores.take(rows, axis=1)
            wrong, moved, n_terms = panel.train(
                learner, Examples(X, labels, weights, rows), step + done, scores, self.log
            )
            if n_terms:
                self._add_to_all(self.log[:n_terms], self.scores)
            done, mistakes, updates = done + len(rows), mistakes + wrong, updates + moved
        return mistakes, updates

    def _fitting(self, rows: Indices) -> Indices:
        """As many of the first rows as can be laid out in a window."""
        if len(rows) * self.n_used <= WINDOW_VALUES:
            return rows
        starts = self.basis.rows.starts
        n_used = np.minimum(np.cumsum(starts[rows + 1] - starts[rows]), self.n_used)
        return rows[: max(GROUP, np.count_nonzero(n_used * np.arange(1, len(rows) + 1) <= WINDOW_VALUES))]

    def _add_to_all(self, terms: Array, scores: Floats) -> None:
        cost = scores.shape[1] * self.cost
        for stretch in term_stretches(terms, cost // len(self.parts)):
            for_each(
                lambda part, stretch=stretch: part[0].add(stretch, scores[:, part[1] :]),  # type: ignore[misc]
                self.parts,
                threads_for(len(stretch) * cost, self.n_jobs),
            )
