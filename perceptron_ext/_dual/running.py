"""Every training row's running scores, which each update changes.

A row's running score is the sum of the updates' terms, in the order in which they were made. A small problem adds
each term to all rows at once. A large one visits a window of rows at a time, keeps just those up to date, and then
adds the window's terms to all rows: in one pass over them, on all cores, and with the same bits.
"""

import math
from typing import TYPE_CHECKING

import numpy as np

from .._core.kernels import GROUP, TERM, SupportRows
from .._core.types import Array, Csr, Examples, Floats, Indices, Matrix
from .._threads import for_each
from .._training.chunks import CONVERTED
from .._validation.features import row_range, row_width
from .scoring import CHUNK_WORK, in_groups, on_cache_line, term_chunks, threads_for, value_cost, zero_scores

if TYPE_CHECKING:
    from .._core.interface import Backend, KernelBlock, Learner

#: The most rows, and the most laid-out values, of a small problem.
SMALL_ROWS, SMALL_VALUES = 4096, 2**17
#: The same for a window: the multiplications if each of its rows makes an update, and its laid-out values.
WINDOW_WORK, WINDOW_VALUES = 2**25, 2**18
#: All rows stay laid out if that takes at most this many values for each non-zero.
SPARSEST = 32
#: A kernel value that costs less is computed again sooner than it is fetched from main memory.
CACHED_COST = 64
#: The parts of the rows for each thread: with several, one that wakes late holds nothing up.
PARTS = 2


def _count_columns(rows: Csr) -> int:
    """How many columns are in use, or a little more."""
    if rows.shape[1] <= max(64, 2 * row_width(rows)):
        return rows.shape[1]
    used = np.zeros(rows.shape[1], bool)
    for start in range(0, len(rows.columns), CONVERTED):
        used[rows.columns[start : start + CONVERTED]] = True
    return int(np.count_nonzero(used))


class RunningScores:
    """Trains on X, which holds the candidate support rows or, for a precomputed kernel, its values."""

    def __init__(
        self,
        backend: "Backend",
        support_rows: SupportRows,
        X: Matrix,
        n_classifiers: int,
        n_moved: int,
        room: int,
        n_jobs: int | None,
    ) -> None:
        """An update moves at most `n_moved` classifiers. `room` is the number of values that may be cached."""
        self.backend, self.support_rows, self.n_jobs = backend, support_rows, n_jobs
        n = X.shape[0]
        self.scores, self.cost = zero_scores(n_classifiers, n), value_cost(support_rows) + 2 * n_moved
        self.n_used = n_used = _count_columns(support_rows.rows)
        laid_out = in_groups(n) * (n_used + 2)
        self.small = support_rows.kernel == "precomputed" or (n <= SMALL_ROWS and laid_out <= SMALL_VALUES)
        keep = self.small or laid_out <= min(room, SPARSEST * len(support_rows.rows.values))
        if self.small:
            size, self.window = in_groups(n), 1 + CHUNK_WORK // (n * self.cost)
        else:
            # A window costs its square in kernel values, and each one costs a start of the threads.
            self.window = max(GROUP, min(n // 4, math.isqrt(WINDOW_WORK // self.cost)))
            n_parts = PARTS * threads_for(n * self.window * self.cost, n_jobs)
            size = in_groups(min(-(-n // n_parts), 1 + 2**22 // self.cost))
        starts = range(0, n, size)
        worth_caching = (
            keep and support_rows.kernel != "precomputed" and (self.small or value_cost(support_rows) >= CACHED_COST)
        )
        n_slots = min(n, max(0, room - laid_out) // (len(starts) * size)) if worth_caching else 0
        caches = on_cache_line(np.empty(len(starts) * n_slots * size + 8)).reshape(len(starts), n_slots, size)
        self.parts = [
            (backend.KernelBlock(row_range(X, start, start + size), None, support_rows, keep, cache), start)
            for start, cache in zip(starts, caches, strict=True)
        ]
        self.log = np.empty(n_moved * (1 if self.small else self.window), TERM)

    def train(self, learner: "Learner", examples: Examples, step: int) -> tuple[int, int]:
        """Visit the examples' rows once. Returns the numbers of mistakes and of updates."""
        X, labels, weights, order = examples
        assert order is not None
        done = mistakes = updates = 0
        while done < len(order):
            rows = order[done : done + self.window]
            if self.small:
                block, scores = self.parts[0][0], self.scores
            else:
                rows = self._fitting(rows)
                block = self.backend.KernelBlock(self.support_rows.rows, rows, self.support_rows, True, None)
                scores = zero_scores(len(self.scores), len(rows))
                scores[:, : len(rows)] = self.scores.take(rows, axis=1)
            wrong, moved, n_terms = block.train(
                learner, Examples(X, labels, weights, rows), step + done, scores, self.log
            )
            if n_terms:
                self.add(self.log[:n_terms], self.scores)
            done, mistakes, updates = done + len(rows), mistakes + wrong, updates + moved
        return mistakes, updates

    def _fitting(self, rows: Indices) -> Indices:
        """As many of the first rows as can be laid out in a window."""
        if len(rows) * self.n_used <= WINDOW_VALUES:
            return rows
        starts = self.support_rows.rows.starts
        n_used = np.minimum(np.cumsum(starts[rows + 1] - starts[rows], dtype=np.int64), self.n_used)
        return rows[: max(GROUP, np.count_nonzero(n_used * np.arange(1, len(rows) + 1) <= WINDOW_VALUES))]

    def add(self, terms: Array, scores: Floats) -> None:
        """Add the terms to these scores of all rows."""
        cost = scores.shape[1] * self.cost

        def add_to(part: "tuple[KernelBlock, int]") -> None:
            part[0].add(chunk, scores[:, part[1] :])

        for chunk in term_chunks(terms, cost // len(self.parts)):
            n_threads = threads_for(len(chunk) * cost, self.n_jobs)
            if n_threads > 1:
                for_each(add_to, self.parts, n_threads)
            else:
                for part in self.parts:
                    add_to(part)
