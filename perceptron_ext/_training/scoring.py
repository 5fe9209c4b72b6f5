"""Scores and classes for new rows."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from .._core.types import Array, Csr, Floats, Matrix, NotCanonical
from .._threads import for_each, threads_worth
from .._validation.features import NATIVE, Columns, is_native, row_range, row_width, to_native
from .._validation.settings import checked
from .._validation.sparse import canonical
from .chunks import CHUNK_WORK, CONVERTED, row_cost
from .faults import NamedFaults
from .one_row import SingleLabels, decline_row

if TYPE_CHECKING:
    from .._core.interface import Backend

#: The work, in multiplications, that pays for waking a thread.
THREAD_WORK = 2**20
#: Less work than this is done in one call, with no thought of chunks or threads.
SMALL_WORK = 2**12
#: The fewest rows that the inner loops score column by column.
TILE = 16


class Predictor:
    """Scores rows with weights that it does not copy. Given `sums`, it scores with the mean of running weights."""

    def __init__(self, backend: "Backend", classes: Array, weights: Floats, sums: Floats | None = None) -> None:
        self.backend, self.classes, self.n_classifiers = backend, classes, weights.shape[1]
        self.per_step, self.averages = 0.0, sums is not None
        # The inner loops write 8 bytes for each row's class: the label itself where it fits, else its number.
        self.direct = classes.dtype.kind in "iuf" and classes.itemsize == 8
        names = classes.view(np.int64) if self.direct else np.arange(len(classes), dtype=np.int64)
        self.scorer = backend.Scorer(weights, sums, names if len(names) > 1 else names.repeat(2))
        self.classify_row = getattr(self.scorer, "classify_row", decline_row)
        self.single_labels = SingleLabels(classes)
        self.dtype = classes.dtype if self.direct else np.dtype(np.int64)

    def classify(self, X: Matrix | Columns, names: Array | None, n_jobs: Any) -> Array:
        out = np.empty(X.shape[0], self.dtype)
        self._fill(self.scorer.classify, X, names, n_jobs, out)
        return out if self.direct else self.classes.take(out)

    def scores(self, X: Matrix | Columns, names: Array | None, n_jobs: Any) -> Floats:
        out = np.empty(X.shape[0] if self.n_classifiers == 1 else (X.shape[0], self.n_classifiers))
        self._fill(self.scorer.scores, X, names, n_jobs, out)
        return out

    def _fill(
        self, score: Callable[..., None], X: Matrix | Columns, names: Array | None, n_jobs: Any, out: Array
    ) -> None:
        """Write the result of `score` for each row. Rows are checked only if the inner loops object to them."""
        try:
            if len(out) < TILE or (type(X) is np.ndarray and X.size * self.n_classifiers < SMALL_WORK):
                score(X if is_native(X) else to_native(X), None, self.per_step, out)
            else:
                self._fill_in_pieces(score, X, checked("n_jobs", n_jobs), out)
        except (NotCanonical, FloatingPointError):
            X = canonical(X, self.backend) if isinstance(X, Csr) else X
            with NamedFaults(X, names):
                self._fill_in_pieces(score, X, checked("n_jobs", n_jobs), out)

    def _fill_in_pieces(self, score: Callable[..., None], X: Matrix | Columns, n_jobs: int | None, out: Array) -> None:
        n, cost = len(out), row_cost(X, self.n_classifiers)
        in_place = is_native(X) or (not self.averages and _has_native_columns(X))
        n_threads = threads_worth(n * cost, THREAD_WORK, n_jobs)
        size = min(
            CHUNK_WORK // cost, -(-n // (n_threads * (1 + n * cost // (16 * THREAD_WORK)))) if n_threads > 1 else n
        )
        if isinstance(X, Columns):  # each piece slices every column
            size = max(1024, min(size, CONVERTED // row_width(X)))
        size = max(TILE, size if in_place else min(size, CONVERTED // 8 // row_width(X)))

        def fill(start: int) -> None:
            rows, part = row_range(X, start, start + size), out[start : start + size]
            score(rows if in_place and len(part) >= TILE else to_native(rows), None, self.per_step, part)

        if size >= n:
            fill(0)
        else:
            for_each(fill, range(0, n, size), n_threads)


def _has_native_columns(X: Matrix | Columns) -> bool:
    if not isinstance(X, np.ndarray):
        return isinstance(X, Columns)
    return X.dtype in NATIVE and X.flags.aligned and X.strides[0] == X.itemsize
