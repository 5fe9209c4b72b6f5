"""Training on a very long table a block at a time, so that its features are never all in memory.

This is iterative parameter mixing (McDonald, Hall and Mann, 2010). Two blocks are trained side by side from the same
weights, and the next two start from the mean of the results. The model is the mean over the later rounds.
"""

import functools
from dataclasses import replace
from itertools import zip_longest
from typing import Any

import numpy as np

from .._core import backend_for
from .._core.arithmetic import running_total
from .._core.types import Array, Floats, Indices
from .._linear.estimator import Perceptron
from .._threads import thread_count
from .._validation.labels import encode
from .curves import spread_rows
from .encoding import Encoding, Inputs
from .threads import in_threads

#: A block has from this many rows to half as many again.
BLOCK_ROWS = 52_000
#: Rows are dealt to the blocks in runs of this many, which are read from memory together.
_RUN = 32
#: The parameters that keep their meaning when each block is trained by itself. `scale` is carried out by the encoding.
_FREE = {"scale", "margin", "eta0", "class_weight", "probability", "random_state", "n_jobs", "verbose", "backend"}


def suits_mixing(classifier: Any, encoding: Encoding, n_rows: int) -> bool:
    """Whether the table is long and has no text, whose rare words need every row, and the rule is the default one."""
    if n_rows < 4 * BLOCK_ROWS or encoding.texts or not encoding.scaled or type(classifier.random_state) is not int:
        return False
    return isinstance(classifier, Perceptron) and all(
        getattr(classifier, name) == value for name, value in Perceptron._defaults().items() if name not in _FREE
    )


class _Dealer:
    """Deals rows to blocks, each of which covers the whole table evenly and has every class."""

    def __init__(self, labels: Indices, n_blocks: int) -> None:
        self.labels, self.n_classes = labels, int(labels.max()) + 1
        self.owners = spread_rows(n_blocks, -(-len(labels) // _RUN))

    def rows(self, block: int) -> Array:
        rows = (np.flatnonzero(self.owners == block)[:, None] * _RUN + np.arange(_RUN)).ravel()
        rows = rows[: np.searchsorted(rows, len(self.labels))]
        absent = np.flatnonzero(np.bincount(self.labels[rows], minlength=self.n_classes) == 0)
        return np.append(rows, self._first_rows[absent]) if len(absent) else rows

    @functools.cached_property
    def _first_rows(self) -> Array:
        return np.unique(self.labels, return_index=True)[1]


def fit_by_mixing(template: Perceptron, encoding: Encoding, inputs: Inputs, y: Array, weights: Floats | None) -> Any:
    """A fitted classifier with the template's parameters. The number of threads does not change it."""
    n_rounds = inputs.n_rows // (2 * BLOCK_ROWS)
    dealer = _Dealer(encode(y, backend_for(template.backend))[1], 2 * n_rounds)
    means: list[Floats] = []  # of each round: the coefficients, with the intercepts as a last column

    def fit_block(block: int) -> Perceptron:
        rows = dealer.rows(block)
        coef, intercept = (means[-1][:, :-1], means[-1][:, -1]) if means else (None, None)
        classifier = type(template)(**template.get_params()).set_params(n_jobs=1, verbose=0)
        features = encoding.rows(inputs, rows, template.backend)
        return classifier.fit(features, y[rows], coef, intercept, None if weights is None else weights[rows])

    errors, n_updates = [], 0
    for first in range(0, 2 * n_rounds, 2):
        pair = in_threads(fit_block, [first, first + 1], thread_count(template.n_jobs))
        means.append(_mean([np.column_stack([one.coef_, one.intercept_]) for one in pair]))
        errors += [one.errors_ for one in pair]
        n_updates += sum(one.n_updates_ for one in pair)
    result, final = pair[-1].set_params(**template.get_params()), _mean(means[n_rounds // 4 :])
    by_epoch = [sum(counts) for counts in zip_longest(*errors, fillvalue=0)]
    result._model = replace(result._fitted(), errors=by_epoch, n_updates=n_updates, converged=False)
    result.coef_, result.intercept_ = final[:, :-1], final[:, -1]
    model = result._fitted()
    model.state.settle_on(model.coefficients())  # or `partial_fit` would take them for an edit, and restart the mean
    return result


def _mean(arrays: list[Floats]) -> Floats:
    return running_total(np.array(arrays)) / len(arrays)
