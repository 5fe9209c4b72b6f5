"""Scores and classes for new rows."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from .._core.types import LARGEST, Array, Csr, Examples, Floats, Indices, Matrix, NotCanonical
from .._threads import for_each, threads_worth
from .._validation.features import NATIVE, is_native, refuse_not_finite, row_range, row_width, to_native
from .._validation.settings import checked
from .._validation.sparse import canonical
from .chunks import CHUNK_WORK, CONVERTED, chunks, n_visits, row_cost, visits

if TYPE_CHECKING:
    from .._core.interface import Backend

#: The work, in multiplications, that pays for waking a thread.
THREAD_WORK = 2**20
#: The fewest rows that the loops score column by column.
TILE = 16


class Predictor:
    """Scores with a table of weights, which it does not copy; with `sums`, with their mean."""

    def __init__(self, loops: "Backend", classes: Array, weights: Floats, sums: Floats | None = None) -> None:
        self.loops, self.classes, self.n_classifiers = loops, classes, weights.shape[1]
        self.per_step, self.averages = 0.0, sums is not None
        # The loops write 8 bytes for each row's class: the label itself where it fits, else its number.
        self.direct = classes.dtype.kind in "iuf" and classes.itemsize == 8
        names = classes.view(np.int64) if self.direct else np.arange(len(classes), dtype=np.int64)
        self.scorer = loops.Scorer(weights, sums, names if len(names) > 1 else names.repeat(2))
        self.dtype = classes.dtype if self.direct else np.dtype(np.int64)

    def classify(self, X: Matrix, names: Array | None, n_jobs: Any) -> Array:
        out = np.empty(X.shape[0], self.dtype)
        self._fill(self.scorer.classify, X, names, n_jobs, out)
        return out if self.direct else self.classes.take(out)

    def scores(self, X: Matrix, names: Array | None, n_jobs: Any) -> Floats:
        out = np.empty(X.shape[0] if self.n_classifiers == 1 else (X.shape[0], self.n_classifiers))
        self._fill(self.scorer.scores, X, names, n_jobs, out)
        return out

    def _fill(self, score: Callable[..., None], X: Matrix, names: Array | None, n_jobs: Any, out: Array) -> None:
        try:
            try:
                if len(out) < TILE:
                    score(X if is_native(X) else to_native(X), None, self.per_step, out)
                else:
                    self._fill_in_pieces(score, X, checked("n_jobs", n_jobs), out)
            except NotCanonical:
                X = canonical(X, self.loops)
                self._fill_in_pieces(score, X, checked("n_jobs", n_jobs), out)
        except FloatingPointError:
            refuse_not_finite(canonical(X, self.loops), names)

    def _fill_in_pieces(self, score: Callable[..., None], X: Matrix, n_jobs: int | None, out: Array) -> None:
        n, cost = len(out), row_cost(X, self.n_classifiers)
        in_place = is_native(X) or (not self.averages and _has_native_columns(X))
        n_threads = threads_worth(n * cost, THREAD_WORK, n_jobs)
        size = min(
            CHUNK_WORK // cost, -(-n // (n_threads * (1 + n * cost // (16 * THREAD_WORK)))) if n_threads > 1 else n
        )
        size = max(TILE, size if in_place else min(size, CONVERTED // 8 // row_width(X)))

        def fill(start: int) -> None:
            rows, part = row_range(X, start, start + size), out[start : start + size]
            score(rows if in_place and len(part) >= TILE else to_native(rows), None, self.per_step, part)

        if size >= n:
            fill(0)
        else:
            for_each(fill, range(0, n, size), n_threads)


def _has_native_columns(X: Matrix) -> bool:
    return not isinstance(X, Csr) and X.dtype in NATIVE and X.flags.aligned and X.strides[0] == X.itemsize


class ErrorCounter:
    """Counts the errors that a table of weights makes on labelled rows."""

    culprit = 0  # the visit at which `separates` last found a wrong row

    def __init__(self, loops: "Backend", n_classes: int) -> None:
        self.loops, self.numbers = loops, np.arange(n_classes, dtype=np.int64)

    def _finite(self, table: Floats) -> Floats:
        if not self.loops.within(table.reshape(1, -1), 0.0, LARGEST):
            raise FloatingPointError
        return table

    def _pieces(self, examples: Examples, n_classifiers: int) -> Iterable[Examples]:
        return chunks(examples, n_classifiers, longest=2**16)

    def _classify(self, weights: Floats, X: Matrix, rows: Indices | None) -> Array:
        """The class number of each of these rows."""
        predicted = np.empty(X.shape[0] if rows is None else len(rows), np.int64)
        self.loops.Scorer(weights, None, self.numbers).classify(X, rows, 0.0, predicted)
        return predicted

    def _wrong(self, weights: Floats, piece: Examples) -> Array:
        X, labels, _, rows = piece
        return self._classify(weights, X, rows) != (labels if rows is None else labels[rows])

    def errors(self, weights: Floats, examples: Examples) -> float:
        """The number of wrong rows or, if rows have weights, their weight added in order."""
        total = 0.0
        for piece in self._pieces(examples, weights.shape[1]):
            wrong = self._wrong(weights, piece)
            if piece.sample_weight is None:
                total += np.count_nonzero(wrong)
            else:
                lost = (piece.sample_weight if piece.rows is None else piece.sample_weight[piece.rows])[wrong]
                total = float(np.add.accumulate(np.append(total, lost))[-1])
        return total

    def separates(self, weights: Floats, examples: Examples) -> bool:
        """Whether every row is right. On noisy data the first few rows settle it, and else often the last culprit."""
        n, start = n_visits(examples), max(0, self.culprit - 128)
        for first, last in ((0, n),) if n <= 512 else ((start, start + 256), (start + 256, n), (0, start)):
            part = examples if n <= 512 else visits(examples, first, last)
            for piece in self._pieces(part, weights.shape[1]):
                wrong = self._wrong(weights, piece)
                if np.count_nonzero(wrong):
                    self.culprit = first + int(wrong.argmax())
                    return False
                first += len(wrong)
        return True
