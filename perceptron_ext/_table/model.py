"""A trained table model: the encoding, and the classifier behind it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .._core.types import Array, Matrix
from .categories import CategoryColumn
from .cells import as_cells, words_of
from .encoding import Encoding
from .errors import Key
from .numbers import NumberColumn
from .spelling import ABSENT
from .tables import as_table
from .threads import in_threads


class TableModel(NamedTuple):
    encoding: Encoding
    classifier: Any  # a fitted Perceptron or KernelPerceptron

    def apply(self, method: Callable[[Matrix], Array], X: Any, sparse: bool = False) -> Array:
        """Call `method` on the features of X, a block at a time, so that they are never all in memory."""
        encoding, backend, n_jobs = self.encoding, self.classifier.backend, self.classifier.n_jobs
        inputs = encoding.read(as_table(X), n_jobs)
        blocks, n_threads = inputs.blocks(n_jobs)
        if len(blocks) == 1:
            return method(encoding.rows(inputs, blocks[0], backend, sparse))
        results = in_threads(lambda some: method(encoding.rows(inputs, some, backend, sparse)), blocks, n_threads)
        return np.concatenate(results)

    def plain_columns(self, X: Any) -> dict[Key, Array]:
        """The model's columns of X, as a table that `apply` takes. Numbers are numbers, and all else is strings."""
        table = as_table(X)
        found = dict.fromkeys(self.encoding.keys, np.full(table.n_rows, np.nan))
        for (key, _, reader), cells in self.encoding.find(table):
            if isinstance(reader, NumberColumn):
                found[key] = reader.read(as_cells(cells))[0]
            else:
                words = words_of(as_cells(cells))
                found[key] = np.array(words.distinct.to_pylist(), object)[words.codes]
        return found

    def unseen(self, X: Any) -> dict[Key, str]:
        """For each category column of X that has one, the first value that the model does not know."""
        found = {}
        for (key, _, reader), cells in self.encoding.find(as_table(X)):
            if isinstance(reader, CategoryColumn):
                words = ((cell or "").strip() for cell in words_of(as_cells(cells)).distinct.to_pylist())
                if word := next((word for word in words if word not in ABSENT and reader.code(word) < 0), None):
                    found[key] = word
        return found

    # What the base class of the estimators reads.

    @property
    def classes(self) -> Array:
        return self.classifier.classes_

    @property
    def n_columns(self) -> int:
        return len(self.encoding.keys)

    @property
    def names(self) -> Array | None:
        keys = self.encoding.keys
        return np.array(keys, object) if isinstance(keys[0], str) else None

    @property
    def errors(self) -> list[int]:
        return self.classifier.errors_

    @property
    def n_updates(self) -> int:
        return self.classifier.n_updates_

    @property
    def converged(self) -> bool:
        return self.classifier.converged_
