"""A trained table model: the encoding, and the classifier behind it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .._core.types import Array, Matrix
from .encoding import Encoding, in_threads
from .tables import as_table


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
